# The toolkit's names for the library's headers. Each only includes another: `library_headers` lists the names, and
# `library_header_targets` what each includes.
set(activation geglu gelu logsoftmax reglu sigmoid silu simplesoftmax softmax softmaxflash softmaxflashv2 softmaxflashv3
    softmaxgrad swiglu swish)
set(filter dropout)
set(index arithprogression)
set(math acos acosh asin asinh atan atanh axpy ceil clamp cos cosh cumsum digamma erf erfc exp floor fmod frac lgamma log
    power round sign sin sinh tan tanh trunc xor bitwise_and bitwise_not bitwise_or bitwise_xor fma hypot is_finite is_inf
    is_nan logical_and logical_ands logical_not logical_or logical_ors logical_xor philox rint sincos where)
set(normalization batchnorm deepnorm groupnorm layernorm layernormgrad layernormgradbeta normalize rmsnorm
    welfordfinalize)
set(pad broadcast pad)
set(quantization ascend_antiquant ascend_dequant ascend_quant antiquantize dequantize quantize)
set(reduce mean reduce reduce_xor_sum sum)
set(select selectwithbytesmask)
set(sort sort topk)
set(transpose confusion_transpose transdata)

set(kernel_headers adv_api/kernel_api.h adv_api/utils/init_global_memory.h lib/kernel_api.h
    lib/sigmoid/kernel_operator_sigmoid_intf.h lib/activation/kernel_operator_simple_softmax_intf.h
    lib/activation/kernel_operator_softmax_flash_intf.h lib/activation/kernel_operator_softmax_flashv2_intf.h
    lib/activation/kernel_operator_softmax_grad_intf.h)
set(host_headers adv_api/tiling_api.h lib/tiling_api.h)
foreach(group activation filter index math normalization pad quantization reduce select sort transpose)
  foreach(call ${${group}})
    list(APPEND kernel_headers ${group}/${call}.h adv_api/${group}/${call}.h
         lib/${group}/${call}.h lib/${group}/kernel_operator_${call}_intf.h)
    list(APPEND host_headers adv_api/${group}/${call}_tiling.h lib/${group}/${call}_tiling.h
         tiling/${group}/${call}_tiling.h tiling/${group}/${call}_tiling_intf.h)
  endforeach()
endforeach()

set(library_headers ${kernel_headers} ${host_headers})
list(TRANSFORM kernel_headers REPLACE ".+" "kernel_operator.h")
list(TRANSFORM host_headers REPLACE ".+" "tiling/tiling_api.h")
set(library_header_targets ${kernel_headers} ${host_headers})
