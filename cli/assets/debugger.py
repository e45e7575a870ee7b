"""What `npusim debug` gives gdb: tensors print their elements, and expressions can ask which core is running."""

import struct
from typing import Any, Iterator, Optional

import gdb  # type: ignore[import]

WORD_BYTES = 8
IS_CUBE, BLOCK, SUB_BLOCK, MEMORIES = range(4)  # the words of NpusimRunningCore
POSITIONS = "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM C2PIPE2GM".split()
SHOWN_OF_UNSIZED = 16


def core_word(index: int) -> int:
    start = int(gdb.parse_and_eval("(unsigned long)&npusim_running_core"))
    return int.from_bytes(gdb.selected_inferior().read_memory(start + index * WORD_BYTES, WORD_BYTES), "little")


def number(element: Any) -> Any:
    """gdb knows neither 16-bit floating type."""
    kind = element.type.strip_typedefs().unqualified()
    name = kind.name or ""
    if name.endswith("bfloat16_t"):
        value = struct.unpack("<f", struct.pack("<I", int(element["bits"]) << 16))[0]
    elif name in ("_Float16", "__fp16"):
        value = struct.unpack("<e", gdb.selected_inferior().read_memory(element.address, 2))[0]
    else:
        return int(element) if kind.sizeof == 1 and kind.is_scalar else element
    return gdb.Value(value).cast(gdb.lookup_type("float"))


class Tensor:
    """Prints a LocalTensor or a GlobalTensor."""

    def __init__(self, tensor: Any, kind: Any) -> None:
        element = kind.template_argument(0)
        self.title = "no memory"
        self.size = address = 0
        if kind.name.startswith("AscendC::GlobalTensor"):
            address = int(tensor["pointer_"])
            self.size = int(tensor["elements_"])
            if address:
                self.title = f"{self.size or 'an unstated number of'} {element} in GM"
                self.size = self.size or SHOWN_OF_UNSIZED
        elif 0 < (position := int(tensor["address_"]["logicPos"])) < len(POSITIONS):
            offset = int(tensor["address_"]["bufferAddr"])
            address = core_word(MEMORIES + position) + offset
            self.size = int(tensor["address_"]["dataLen"]) // element.sizeof
            self.title = f"{self.size} {element} at {POSITIONS[position]} offset {offset}"
        self.elements = gdb.Value(address).cast(element.pointer())

    def to_string(self) -> str:
        return self.title

    def display_hint(self) -> str:
        return "array"

    def children(self) -> Iterator[tuple[str, Any]]:
        return ((f"[{i}]", number(self.elements[i])) for i in range(self.size))


class Number:
    def __init__(self, value: Any) -> None:
        self.value = value

    def to_string(self) -> Any:
        return number(self.value)


def printer_of(value: Any) -> Optional[object]:
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    kind = value.type.strip_typedefs().unqualified()
    name = kind.name or ""
    if name.startswith(("AscendC::LocalTensor<", "AscendC::GlobalTensor<")) and name.endswith(">"):
        return Tensor(value, kind)
    return Number(value) if name.endswith("bfloat16_t") else None


class CoreFact(gdb.Function):  # type: ignore[misc]
    """$block(), $sub_block() and $is_cube() tell which core is running."""

    def __init__(self, name: str, index: int) -> None:
        super().__init__(name)
        self.index = index

    def invoke(self) -> int:
        return core_word(self.index)


class At(gdb.Function):  # type: ignore[misc]
    """$at(tensor, i) is one element, and $at(tensor, i, n) is n of them, in memory: `watch -l` takes either."""

    def invoke(self, tensor: Any, index: Any, count: Any = None) -> Any:
        printer = printer_of(tensor)
        if not isinstance(printer, Tensor):
            raise gdb.GdbError(f"$at takes a LocalTensor or a GlobalTensor, not {tensor.type}")
        first = printer.elements[int(index)]
        return first if count is None else first.cast(first.type.array(int(count) - 1))


gdb.pretty_printers.append(printer_of)
CoreFact("is_cube", IS_CUBE)
CoreFact("block", BLOCK)
CoreFact("sub_block", SUB_BLOCK)
At("at")
# Kernels are loaded only once the program runs.
gdb.execute("set breakpoint pending on")
gdb.execute("skip -rfunction ^(AscendC|npusim|std)::", to_string=True)
