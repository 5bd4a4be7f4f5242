// The forms in which converters store quantised weights.
#pragma once

#include "compiler/import/tflite/Node.h"

namespace ingot::tflite {

/// Input `i` as the weights of a hybrid operator, if its first input is a float. Old converters
/// declared their signed bytes as uint8.
Value signedWeights(Node &node, size_t i);
Value asSignedBytes(Node &node, Value weights);

/// For input `i`, a matrix that is quantised in blocks: a row of scales for each of its rows, and
/// the floats of some `rows`.
Value scalesOfBlocks(Node &node, size_t i);
Value dequantizeBlocks(Node &node, size_t i, Value rows);

/// The matrix of a FULLY_CONNECTED whose weights lie in tiles of 4 by 16, with their top bits
/// flipped.
Value unshuffle(Node &node, Value weights);

} // namespace ingot::tflite
