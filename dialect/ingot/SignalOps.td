// What comes before and after a network: spectra and detections.

def Ingot_Reals : ShapedTensorOf<[F32]>;

def Ingot_DftOp : Ingot_Op<"dft"> {
  let summary = "The discrete Fourier transform of real or complex rows";
  let description = [{
    The input is `[..., samples, parts]`, with a real part and perhaps an imaginary one. Each row is
    cut, or padded with zeros, to `length`, which is any number up to 2^24. The result is
    `[..., bins, 2]`, the first frequencies. `inverse` changes the exponent's sign, and scales nothing.
  }];
  let arguments = (ins Ingot_Reals:$input, I64Attr:$length, I64Attr:$bins, UnitAttr:$inverse);
  let results = (outs Ingot_Reals:$result);
  let assemblyFormat = "$input `length` $length `bins` $bins (`inverse` $inverse^)?" # signature;
}

def Ingot_Rfft2DOp : Ingot_Op<"rfft2d"> {
  let summary = "The discrete Fourier transform of real matrices";
  let description = [{
    The last two axes are cut, or padded with zeros, to `lengths`. The results keep the first
    `lengths[1] / 2 + 1` columns of the transform. The lengths are as in `ingot.dft`.
  }];
  let arguments = (ins Ingot_Reals:$input, Ingot_Positives:$lengths);
  let results = (outs Ingot_Reals:$real, Ingot_Reals:$imaginary);
  let assemblyFormat = "$input `lengths` $lengths" # signature;
}

def Ingot_DetectOp : Ingot_Op<"detect"> {
  let summary = "Decodes boxes, and keeps the best that do not overlap";
  let description = [{
    `offsets` and `anchors` are `[boxes, 4]`: y, x, height and width. After division by `scales`,
    an offset moves its anchor's centre in units of the anchor's size, and multiplies that size by
    its exponential. `class_scores` is `[boxes, classes]`.

    Boxes that score at least `least_score` are taken best first, up to `detections`. Each removes
    those whose intersection over union with it is above `most_overlap`. With `per_class`, each
    class does so alone and offers up to that many boxes. Without it, a box counts with its best
    score and fills `labels` rows, one for each of its best classes. Ties go to the lower index.

    The results have `detections * labels` rows, of which the unused are zero: the corners (top,
    left, bottom, right), the class and the score. `count` has one element, the number of boxes.
  }];
  let arguments = (ins Ingot_Reals:$offsets, Ingot_Reals:$class_scores, Ingot_Reals:$anchors,
                       DenseF32ArrayAttr:$scales, F32Attr:$least_score, F32Attr:$most_overlap,
                       ConfinedAttr<I32Attr, [IntPositive]>:$detections,
                       ConfinedAttr<I32Attr, [IntPositive]>:$labels,
                       OptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>>:$per_class);
  let results = (outs Ingot_Reals:$corners, Ingot_Reals:$classes, Ingot_Reals:$scores,
                      Ingot_Reals:$count);
  let assemblyFormat = "$offsets `,` $class_scores `,` $anchors" # signature;
}
