// y = x * factor, with an optional bias added to each row.

#include <algorithm>
#include <cstdio>

#include "register/op_def_registry.h"
#include "scale_rows_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

constexpr int64_t BLOCK_BYTES = 32;
constexpr int64_t MOST_BURSTS = 4095;
// Two tiles each for the input and the output.
constexpr int64_t TILES = 4;
constexpr uint64_t KEY_PLAIN = 1;
constexpr uint64_t KEY_BIAS = 2;

ge::graphStatus Tile(gert::TilingContext* context) {
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  const gert::StorageShape* bias = context->GetOptionalInputShape(1);
  if (x.GetDimNum() != 2 || x.GetShapeSize() == 0) {
    std::printf("x must be a matrix with elements\n");
    return ge::GRAPH_FAILED;
  }
  const int64_t rows = x.GetDim(0);
  const int64_t columns = x.GetDim(1);
  if (bias != nullptr && bias->GetStorageShape().GetShapeSize() != columns) {
    std::printf("bias must have %ld elements\n", columns);
    return ge::GRAPH_FAILED;
  }

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t ubBytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
  const int64_t rowBytes = columns * ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
  const int64_t paddedBytes = (rowBytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  // The bias takes one row.
  const int64_t fittingRows = (static_cast<int64_t>(ubBytes) / paddedBytes - 1) / TILES;
  if (fittingRows < 1) {
    std::printf("a row of %ld B is too long for UB\n", rowBytes);
    return ge::GRAPH_FAILED;
  }
  const int64_t blocks = std::min<int64_t>(rows, platform.GetCoreNumAiv());

  optiling::ScaleRowsTiling tiling;
  tiling.set_rows(rows);
  tiling.set_columns(columns);
  tiling.set_tileRows(std::min({fittingRows, (rows + blocks - 1) / blocks, MOST_BURSTS}));
  tiling.set_factor(*context->GetAttrs()->GetFloat(0));
  gert::TilingData* data = context->GetRawTilingData();
  tiling.SaveToBuffer(data->GetData(), data->GetCapacity());
  data->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(blocks);
  context->SetTilingKey(bias != nullptr ? KEY_BIAS : KEY_PLAIN);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class ScaleRows : public OpDef {
 public:
  explicit ScaleRows(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
    Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
    Attr("factor").AttrType(OPTIONAL).Float(1);
    SetInferShape(InferShape);
    AICore().SetTiling(Tile).AddConfig("ascend910b").AddConfig("ascend950");
  }
};

OP_ADD(ScaleRows);

}  // namespace ops
