// The table of the TFLite operators that can be imported.
#pragma once

#include "compiler/import/tflite/Node.h"

namespace ingot::tflite {

/// The types of an operator's data, as a set.
enum Types : unsigned {
  Float32 = 1 << 0,
  Float16 = 1 << 1,
  Int8 = 1 << 2,
  UInt8 = 1 << 3,
  Int16 = 1 << 4,
  Int32 = 1 << 5,
  Int64 = 1 << 6,
  Bool = 1 << 7,
  Complex = 1 << 8,
  /// Float data with 8-bit weights.
  Hybrid = 1 << 9,

  Float = Float32 | Float16,
  Bytes = Int8 | UInt8,
  Any = Float | Bytes | Int16 | Int32 | Int64 | Bool,
};

struct Entry {
  schema::Builtin code;
  void (*import)(Node &);
  /// How many of the first inputs are tensors that may not be omitted.
  unsigned required;
  /// A set of Types, or 0 for an operator to which types do not matter.
  unsigned types;
  /// The input whose type counts.
  unsigned data = 0;
  /// The name of an operator whose code is CUSTOM.
  const char *customName = nullptr;
};

ArrayRef<Entry> axisOperators();
ArrayRef<Entry> controlOperators();
ArrayRef<Entry> convolutionOperators();
ArrayRef<Entry> detectionOperators();
ArrayRef<Entry> elementwiseOperators();
ArrayRef<Entry> indexingOperators();
ArrayRef<Entry> layerOperators();
ArrayRef<Entry> mathOperators();
ArrayRef<Entry> movementOperators();
ArrayRef<Entry> randomOperators();
ArrayRef<Entry> recurrentOperators();
ArrayRef<Entry> segmentOperators();
ArrayRef<Entry> selectionOperators();
ArrayRef<Entry> shapeOperators();
ArrayRef<Entry> signalOperators();
ArrayRef<Entry> sliceOperators();
ArrayRef<Entry> stableHloOperators();
ArrayRef<Entry> variableOperators();

/// If `node` is `x[:i] ++ entry ++ x[i + 1:]` for a run-time i, imports it as an update of x.
bool importSplice(Node &node);

/// Null for an operator that cannot be imported.
const Entry *findEntry(const File &file, const schema::Operator &op);

/// Reports, in one message, every operator and type in the file that cannot be imported.
LogicalResult verifySupported(const File &file, Location loc);

} // namespace ingot::tflite
