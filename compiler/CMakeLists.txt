add_library(ingot_compiler STATIC
  Compile.cpp
  ImportOptions.cpp
  Load.cpp
  Outputs.cpp
  Pipeline.cpp
  Progress.cpp
  Shapes.cpp
  State.cpp
  Statistics.cpp
  armnn/Elementwise.cpp
  armnn/File.cpp
  armnn/Import.cpp
  armnn/Indexing.cpp
  armnn/Movement.cpp
  armnn/Node.cpp
  armnn/Pools.cpp
  armnn/Products.cpp
  armnn/Recurrent.cpp
  armnn/Reductions.cpp
  armnn/Tensors.cpp
  decompose/Adjugate.cpp
  decompose/Axes.cpp
  decompose/Binary.cpp
  decompose/Control.cpp
  decompose/Convolutions.cpp
  decompose/Decompose.cpp
  decompose/Decomposer.cpp
  decompose/Detect.cpp
  decompose/Elementwise.cpp
  decompose/FixedPoint.cpp
  decompose/FloatLstm.cpp
  decompose/Fourier.cpp
  decompose/Indexing.cpp
  decompose/IntegerLstm.cpp
  decompose/Lstm.cpp
  decompose/Math.cpp
  decompose/Matrix.cpp
  decompose/Movement.cpp
  decompose/Output.cpp
  decompose/Plane.cpp
  decompose/Products.cpp
  decompose/Recurrent.cpp
  decompose/Reductions.cpp
  decompose/Rescale.cpp
  decompose/Resize.cpp
  decompose/Softmax.cpp
  decompose/Tables.cpp
  decompose/Unary.cpp
  evaluate/Body.cpp
  evaluate/Evaluator.cpp
  import/Blocks.cpp
  import/Lacks.cpp
  import/ModelBuilder.cpp
  import/OperatorBuilder.cpp
  import/OtherFiles.cpp
  import/StridedSlice.cpp
  onnx/Activations.cpp
  onnx/Array.cpp
  onnx/Attention.cpp
  onnx/Constants.cpp
  onnx/Control.cpp
  onnx/Convolutions.cpp
  onnx/Einsum.cpp
  onnx/Elementwise.cpp
  onnx/Encoders.cpp
  onnx/Function.cpp
  onnx/Graph.cpp
  onnx/Import.cpp
  onnx/Indexing.cpp
  onnx/Node.cpp
  onnx/Norms.cpp
  onnx/Operators.cpp
  onnx/Order.cpp
  onnx/Pools.cpp
  onnx/Products.cpp
  onnx/QLinear.cpp
  onnx/Quantization.cpp
  onnx/Recurrent.cpp
  onnx/Reductions.cpp
  onnx/Resize.cpp
  onnx/Sampling.cpp
  onnx/Shapes.cpp
  onnx/Signals.cpp
  onnx/Slices.cpp
  onnx/Tensors.cpp
  onnx/Window.cpp
  report/Dot.cpp
  report/Html.cpp
  report/Layout.cpp
  report/Report.cpp
  simplify/OneHot.cpp
  simplify/Recognize.cpp
  simplify/Rewrite.cpp
  simplify/Scales.cpp
  simplify/SinkTransposes.cpp
  tflite/Axes.cpp
  tflite/Control.cpp
  tflite/CountedLoop.cpp
  tflite/Elementwise.cpp
  tflite/File.cpp
  tflite/Graph.cpp
  tflite/Import.cpp
  tflite/Indexing.cpp
  tflite/Layers.cpp
  tflite/Math.cpp
  tflite/Movement.cpp
  tflite/Node.cpp
  tflite/Operators.cpp
  tflite/Recurrent.cpp
  tflite/Shapes.cpp
  tflite/Signals.cpp
  tflite/Sparse.cpp
  tflite/Tensors.cpp
  tflite/Terms.cpp
  tflite/Variables.cpp
  transforms/ExpandMath.cpp
  transforms/FloatRescale.cpp
  transforms/Fold.cpp
  transforms/FoldBudget.cpp
  transforms/Fuse.cpp
  transforms/HalfPrecision.cpp
  transforms/ShareBodies.cpp
  transforms/Staircase.cpp)
ingot_use_mlir(ingot_compiler)
# It configures FlatBuffers differently.
set_source_files_properties(tflite/Signals.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ingot_compiler PUBLIC ingot_codegen)

ingot_add_schema(ingot_armnn_schema armnn/armnn.fbs)
ingot_add_schema(ingot_tflite_schema tflite/tflite.fbs)
target_link_libraries(ingot_compiler PRIVATE ingot_armnn_schema ingot_tflite_schema)

include(IngotProtobuf)
ingot_add_proto(ingot_onnx_schema onnx/onnx.proto)
target_link_libraries(ingot_compiler PRIVATE ingot_onnx_schema)

# The report carries its style and script inside it.
foreach(name report.css report.js)
  file(READ report/${name} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"file(@text@)file\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${name})
endforeach()
