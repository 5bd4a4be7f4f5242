// What the models of ai.onnx.ml share: how they take features, and give scores and labels.
#pragma once

#include "compiler/import/onnx/Array.h"

namespace ingot::onnx {

/// As `[rows, features]`. A vector is one row.
Array featureRows(const Array &x);

/// A list of floats as an array whose last axis has `width` of them.
Array floatRows(Node &node, StringRef name, Extent width);

/// Applies a post_transform, by its number in TreeEnsemble, along the last axis.
Array transformScores(const Array &scores, size_t transform);
/// The number of the node's own.
size_t postTransform(Node &node);

/// The classes' labels. Fails if they are text.
Shape readLabels(Node &node, StringRef name);
/// For each row, the label of the first greatest score.
Array bestLabel(const Array &scores, ShapeRef labels);

} // namespace ingot::onnx
