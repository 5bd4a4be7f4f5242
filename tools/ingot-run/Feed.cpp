#include "Feed.h"

#include "Error.h"
#include "FileKinds.h"
#include "Files.h"
#include "Npy.h"

#include <algorithm>

namespace ingot::run {
namespace {

using TensorList = Session::Tensors;

/// For each input, the index of its array.
std::vector<size_t> assignArrays(TensorList inputs, const std::vector<NamedArray> &arrays) {
  if (inputs.size() == 1 && arrays.size() == 1)
    return {0};
  const auto refuse = [&](std::string fault) {
    fault += "\n  the model's inputs: " + listNames(inputs) + "\n  the file's arrays: ";
    for (const NamedArray &array : arrays)
      fault += (&array == arrays.data() ? "'" : ", '") + array.name + "'";
    return InputError(arrays.empty() ? fault + "none" : fault);
  };
  std::vector<bool> used(arrays.size());
  const auto findUnused = [&](const std::string &name) {
    size_t i = 0;
    while (i < arrays.size() && (used[i] || arrays[i].name != name))
      ++i;
    return i;
  };
  std::vector<size_t> assignment;
  for (const ingot_tensor_info *input : inputs) {
    const std::string positional = "arr_" + std::to_string(assignment.size());
    size_t index = findUnused(input->name);
    if (index == arrays.size())
      index = findUnused(positional);
    if (index == arrays.size())
      throw refuse("no array is named '" + std::string(input->name) + "' or '" + positional + "'");
    used[index] = true;
    assignment.push_back(index);
  }
  for (size_t i = 0; i < arrays.size(); ++i)
    if (!used[i])
      throw refuse("no input takes the array '" + arrays[i].name + "'");
  return assignment;
}

/// An array, or else raw bytes, which take any type and shape that they fit.
struct Given {
  NamedArray array;
  bool isRaw = false;
};

/// Parses a file, and names it in any error.
auto parseFile(const std::string &path, auto parse) {
  std::string contents = readFile(path);
  try {
    return parse(std::move(contents));
  } catch (const InputError &error) {
    throw InputError(path + ": " + error.what());
  }
}

Given readArray(const TensorFile &file, const ingot_tensor_info &input, const Options &options) {
  const ingot_type type = options.quantize && input.scale != 0 ? INGOT_FLOAT32 : input.type;
  return parseFile(file.path, [&](const std::string &contents) -> Given {
    if (options.raw)
      return {{file.path, type, {}, contents}, true};
    if (isNpy(contents))
      return {parseNpy(file.path, contents)};
    std::string kind = explainExtension(file.path);
    if (kind.empty())
      kind = explainContents(contents, ingot_type_size(type));
    if (!kind.empty())
      throw InputError("it is " + kind + "\n  (if its bytes really are the elements, add --raw)");
    if (contents.empty() && input.bytes && !input.formulas)
      throw InputError("it is empty");
    if (file.isNpy())
      throw InputError("it is not a NumPy array");
    return {{file.path, type, {}, contents}, true};
  });
}

std::vector<NamedArray> readArchive(std::string contents) {
  if (const std::string kind = explainContents(contents, 1);
      !kind.empty() && !contents.starts_with("PK"))
    throw InputError("not an .npz file but " + kind);
  return isNpy(contents) ? std::vector{parseNpy("arr_0", contents)} : parseNpz(std::move(contents));
}

/// One for each input, in model order.
std::vector<Given> readArrays(TensorList inputs, const Options &options, size_t run) {
  std::vector<Given> ordered;
  if (!options.inputs.empty()) {
    std::vector<NamedArray> arrays = parseFile(options.inputs[run], readArchive);
    for (const size_t index : assignArrays(inputs, arrays))
      ordered.push_back({std::move(arrays[index])});
    return ordered;
  }
  const std::vector<TensorFile> files = findFiles(inputs, options.inputFiles, "input");
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const auto count = std::ranges::count(files, i, &TensorFile::tensor); count != 1)
      throw InputError("input '" + std::string(inputs[i]->name) +
                       (count ? "' is given twice" : "' has no --input"));
  }
  for (size_t i = 0; i < inputs.size(); ++i)
    ordered.push_back(
        readArray(*std::ranges::find(files, i, &TensorFile::tensor), *inputs[i], options));
  return ordered;
}

/// The input's shape, with the open extents that the flags give.
Shape askedShape(const ingot_tensor_info &input, const Options &options) {
  Shape shape = shapeOf(input);
  for (size_t axis = 0; input.formulas && axis < input.rank; ++axis)
    if (const auto dim = options.dims.find(input.formulas[axis]);
        dim != options.dims.end() && shape[axis] < 0)
      shape[axis] = dim->second;
  for (const auto &[name, given] : options.inputShapes) {
    if (name != input.name)
      continue;
    if (!std::ranges::equal(shape, given,
                            [](int64_t own, int64_t other) { return own < 0 || own == other; }))
      throw InputError("input '" + name + "' has shape " + formatShape(input) + ", not " +
                       formatShape(given));
    shape = given;
  }
  return shape;
}

void requireExtents(const ingot_tensor_info &input, const Shape &shape) {
  if (const auto open = std::ranges::find(shape, -1); open != shape.end())
    throw InputError("input '" + std::string(input.name) + "' has the open shape " +
                     formatShape(input) + ": give it an array, or add --dim " +
                     input.formulas[open - shape.begin()] + "=N");
}

size_t countOf(const Shape &shape) {
  size_t count = 1;
  for (const int64_t extent : shape)
    if (extent >= 0 && __builtin_mul_overflow(count, size_t(extent), &count))
      throw std::bad_alloc();
  return count;
}

/// Its size may stand for one open extent.
Shape shapeOfRaw(const NamedArray &array, const ingot_tensor_info &input, const Options &options) {
  Shape shape = askedShape(input, options);
  const size_t size = array.bytes.size(), width = ingot_type_size(array.type);
  if (std::ranges::count(shape, -1) == 1 && !options.steps && countOf(shape))
    *std::ranges::find(shape, -1) = int64_t(size / width / countOf(shape));
  requireExtents(input, shape);
  const size_t stepSize = countOf(shape) * width;
  if (options.steps && stepSize ? size % stepSize != 0 : size != stepSize)
    throw InputError(array.name + " has " + std::to_string(size) + " raw bytes, and input '" +
                     input.name + "' takes " + std::to_string(stepSize) +
                     (options.steps ? " for each step: " : ": ") + ingot_type_name(array.type) +
                     " " + formatShape(shape));
  if (options.steps)
    shape.insert(shape.begin(), stepSize ? int64_t(size / stepSize) : 0);
  return shape;
}

/// An array for an open input may leave out its first axes, if their extents are 1.
Shape closeShape(const ingot_tensor_info &input, Shape shape, const Options &options) {
  const Shape own = askedShape(input, options), given = shape;
  shape.insert(shape.begin(), own.size() - std::min(own.size(), shape.size()), 1);
  if (!std::ranges::equal(own, shape, [](int64_t a, int64_t b) { return a < 0 || a == b; }))
    throw InputError("input '" + std::string(input.name) + "' must have shape " +
                     (own == shapeOf(input) ? formatShape(input) : formatShape(own)) + ", not " +
                     formatShape(given) + (options.steps ? " in each step" : ""));
  return shape;
}

/// Axes of extent 1 make no difference to the order of the elements.
Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void checkShape(const ingot_tensor_info &input, const Shape &own, const Shape &shape,
                const Shape &stepAxis) {
  const Shape later(shape.begin() + !shape.empty(), shape.end());
  if (stepAxis.empty()
          ? squeezed(shape) == squeezed(own)
          : !shape.empty() && shape[0] == stepAxis[0] && squeezed(later) == squeezed(own))
    return;
  Shape expected = stepAxis;
  expected.insert(expected.end(), own.begin(), own.end());
  std::string hint;
  if (!stepAxis.empty())
    hint = " (--steps adds a leading axis to " + formatShape(own) + ")";
  else if (squeezed(later) == squeezed(own))
    hint = " (to run once for each index of the first axis, add --steps)";
  throw InputError("input '" + std::string(input.name) + "' must have shape " +
                   formatShape(expected) + ", not " + formatShape(shape) + hint);
}

/// How the arrays fit a variant.
struct Fit {
  const ingot_variant_info *variant;
  size_t steps = 1;
  bool isExact = true;
  std::vector<Shape> shapes = {};
};

Fit fitVariant(const ingot_variant_info &variant, const std::vector<Given> &given,
               const Options &options) {
  const TensorList inputs(variant.inputs, variant.input_count);
  for (const auto &[name, shape] : options.inputShapes)
    if (std::ranges::none_of(inputs, [name = name](auto *each) { return name == each->name; }))
      throw InputError("there is no input '" + name + "': the model has " + listNames(inputs));
  for (const auto &[name, extent] : options.dims)
    if (std::ranges::none_of(inputs, [name = name](auto *each) {
          return each->formulas && std::count(each->formulas, each->formulas + each->rank, name);
        }))
      throw InputError("no input has an open dimension '" + name + "': see --info");
  std::vector<Shape> shapes;
  for (const auto &[array, isRaw] : given)
    shapes.push_back(isRaw ? shapeOfRaw(array, *inputs[shapes.size()], options) : array.shape);
  if (options.steps && (shapes.empty() || shapes[0].empty()))
    throw InputError("--steps needs an input whose leading axis counts the steps");
  const Shape stepAxis = options.steps ? Shape{shapes[0][0]} : Shape();
  Fit fit{&variant, options.steps ? size_t(stepAxis[0]) : 1};
  for (size_t i = 0; i < inputs.size(); ++i) {
    Shape &own = fit.shapes.emplace_back(askedShape(*inputs[i], options));
    if (given.empty()) {
      requireExtents(*inputs[i], own);
      continue;
    }
    const Shape step(shapes[i].begin() + (options.steps && !shapes[i].empty()), shapes[i].end());
    own = inputs[i]->formulas ? closeShape(*inputs[i], step, options) : own;
    checkShape(*inputs[i], own, shapes[i], stepAxis);
    fit.isExact &= step == own;
  }
  return fit;
}

Fit chooseVariant(const Session &session, const std::vector<Given> &given, const Options &options) {
  const Span variants(session.info().open_variants, session.info().open_count);
  std::vector<Fit> fits;
  std::string faults;
  for (const ingot_variant_info *variant : variants) {
    try {
      if (fits.emplace_back(fitVariant(*variant, given, options)).isExact)
        return fits.back();
    } catch (const InputError &error) {
      if (variants.size() == 1)
        throw;
      faults.append("\n  ").append(error.what());
    }
  }
  if (fits.empty())
    throw InputError("the inputs fit none of the shapes that the model was compiled for:" + faults);
  if (fits.size() > 1)
    throw InputError("the inputs fit several of the shapes that the model was compiled for: give "
                     "them all their axes, or add --input-shape");
  return fits[0];
}

std::string toInputType(NamedArray array, const ingot_tensor_info &input, const Options &options) {
  array.name = input.name;
  // The bytes of a bool are converted too, which checks them.
  if (array.type == input.type && input.type != INGOT_BOOL)
    return std::move(array.bytes);
  if (input.scale != 0 && options.quantize)
    return quantize(array, input).bytes;
  // These could be stored values or real numbers, and a guess would go unnoticed.
  if (input.scale != 0 &&
      (array.element().isFloat || ingot_type_size(array.type) == ingot_type_size(input.type)))
    throw InputError("input '" + array.name + "' is quantised, and must have type " +
                     ingot_type_name(input.type) + ", not " + ingot_type_name(array.type) +
                     " (--quantize converts it)");
  return convert(array, input.type).bytes;
}

Feed readFeed(const Session &session, const Options &options, size_t run) {
  std::vector<Given> given;
  if (options.hasInputs())
    given = readArrays(session.inputs(), options, run);
  const Fit fit = chooseVariant(session, given, options);
  Feed feed{fit.shapes, {}, fit.steps};
  std::mt19937 random(options.seed);
  for (size_t i = 0; i < fit.variant->input_count; ++i) {
    const ingot_tensor_info &input = *fit.variant->inputs[i];
    feed.inputs.push_back(given.empty() ? randomBytes(input.type, countOf(fit.shapes[i]), random)
                                        : toInputType(std::move(given[i].array), input, options));
  }
  return feed;
}

} // namespace

Series readSeries(const Session &session, const Options &options) {
  Series series;
  for (size_t run = 0; run < std::max<size_t>(options.inputs.size(), 1); ++run) {
    try {
      series.push_back(readFeed(session, options, run));
    } catch (const InputError &error) {
      if (options.inputs.size() < 2)
        throw;
      throw InputError("run " + std::to_string(run + 1) + ": " + error.what());
    }
  }
  return series;
}

} // namespace ingot::run
