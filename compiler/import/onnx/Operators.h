// The table of the ONNX operators that can be imported.
#pragma once

#include "compiler/import/onnx/Node.h"

namespace ingot::onnx {

/// What an importer takes. Without a flag it gets tensors, with floats in place of doubles.
enum Takes : unsigned {
  Sequences = 1 << 0,
  /// It only moves elements, so emulated ones stay as they are. All its results have their format.
  Bits = 1 << 1,
  /// It is written with the operations of Array that also compute with doubles and uint64.
  Wide = 1 << 2,
};

struct Entry {
  /// Outside the standard domain it starts with the domain, as in "com.microsoft.Gelu".
  const char *name;
  void (*import)(Node &);
  /// How many of the first inputs may not be omitted.
  unsigned required = 1;
  /// A set of Takes.
  unsigned takes = 0;
};

// Each file of importers has one of these, and a line in Operators.cpp.
ArrayRef<Entry> activationOperators();
ArrayRef<Entry> attentionOperators();
ArrayRef<Entry> blockOperators();
ArrayRef<Entry> castOperators();
ArrayRef<Entry> constantOperators();
ArrayRef<Entry> controlOperators();
ArrayRef<Entry> convolutionOperators();
ArrayRef<Entry> einsumOperators();
ArrayRef<Entry> elementwiseOperators();
ArrayRef<Entry> encoderOperators();
ArrayRef<Entry> estimatorOperators();
ArrayRef<Entry> featureOperators();
ArrayRef<Entry> indexingOperators();
ArrayRef<Entry> lossOperators();
ArrayRef<Entry> matrixOperators();
ArrayRef<Entry> nGramOperators();
ArrayRef<Entry> normOperators();
ArrayRef<Entry> poolOperators();
ArrayRef<Entry> productOperators();
ArrayRef<Entry> qLinearOperators();
ArrayRef<Entry> quantizationOperators();
ArrayRef<Entry> randomOperators();
ArrayRef<Entry> recurrentOperators();
ArrayRef<Entry> reductionOperators();
ArrayRef<Entry> regionOperators();
ArrayRef<Entry> resizeOperators();
ArrayRef<Entry> samplingOperators();
ArrayRef<Entry> sequenceOperators();
ArrayRef<Entry> shapeOperators();
ArrayRef<Entry> signalOperators();
ArrayRef<Entry> sliceOperators();
ArrayRef<Entry> suppressionOperators();
ArrayRef<Entry> treeOperators();

/// Null for an operator that cannot be imported.
const Entry *findEntry(StringRef name);

} // namespace ingot::onnx
