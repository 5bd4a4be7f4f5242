#include "compiler/import/onnx/Operators.h"

#include "llvm/ADT/StringMap.h"

namespace ingot::onnx {

const Entry *findEntry(StringRef name) {
  static const llvm::StringMap<const Entry *> table = [] {
    llvm::StringMap<const Entry *> all;
    for (auto entries :
         {activationOperators, attentionOperators,    castOperators,      constantOperators,
          controlOperators,    convolutionOperators,  einsumOperators,    elementwiseOperators,
          encoderOperators,    indexingOperators,     lossOperators,      matrixOperators,
          nGramOperators,      normOperators,         poolOperators,      productOperators,
          qLinearOperators,    quantizationOperators, recurrentOperators, reductionOperators,
          regionOperators,     resizeOperators,       samplingOperators,  sequenceOperators,
          shapeOperators,      signalOperators,       sliceOperators,     suppressionOperators,
          randomOperators,     blockOperators,        estimatorOperators, featureOperators,
          treeOperators})
      for (const Entry &entry : entries())
        all[entry.name] = &entry;
    return all;
  }();
  return table.lookup(name);
}

} // namespace ingot::onnx
