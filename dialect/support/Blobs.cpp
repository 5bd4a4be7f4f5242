#include "dialect/support/Blobs.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#ifdef __GLIBC__
#include <malloc.h>
#include <map>
#endif

namespace ingot {
namespace {

using BlobEntry = DialectResourceBlobManager::BlobEntry;

constexpr int64_t longestInline = 64;

DialectResourceBlobManager &blobsOf(MLIRContext *context) {
  return DenseResourceElementsHandle::getManagerInterface(context).getBlobManager();
}

ArrayRef<char> bytesIn(const BlobEntry &entry) {
  return entry.getBlob() ? entry.getBlob()->getData() : ArrayRef<char>();
}

/// The entry that has these bytes, or an empty one. Its name is made from them.
BlobEntry &findEntry(MLIRContext *context, ArrayRef<char> bytes) {
  uint64_t hash = llvm::xxh3_64bits(llvm::arrayRefFromStringRef({bytes.data(), bytes.size()}));
  std::string name = "b" + llvm::utohexstr(hash >> 32, /*LowerCase=*/true);
  BlobEntry *known = blobsOf(context).lookup(name);
  if (known && (bytesIn(*known).empty() || bytesIn(*known) == bytes))
    return *known;
  return blobsOf(context).insert(name);
}

ElementsAttr elementsIn(RankedTensorType type, BlobEntry &entry) {
  auto *dialect = type.getContext()->getLoadedDialect<BuiltinDialect>();
  return DenseResourceElementsAttr::get(type, DenseResourceElementsHandle(&entry, dialect));
}

/// What `takeElements` has taken, by its address. It outlives even a static context.
std::map<const void *, std::vector<char>> &takenBytes() {
  static auto *taken = new std::map<const void *, std::vector<char>>;
  return *taken;
}

DenseSet<const BlobEntry *> blobsUsedBy(ArrayRef<ModuleOp> modules) {
  DenseSet<const BlobEntry *> used;
  AttrTypeWalker walker;
  walker.addWalk(
      [&](DenseResourceElementsAttr blob) { used.insert(blob.getRawHandle().getResource()); });
  for (ModuleOp module : modules) {
    module.walk([&](Operation *op) {
      NamedAttrList attributes(op->getRawDictionaryAttrs());
      if (op->getPropertiesStorage())
        op->getName().populateInherentAttrs(op, attributes);
      for (NamedAttribute attribute : attributes)
        walker.walk(attribute.getValue());
    });
  }
  return used;
}

} // namespace

ElementsAttr makeElements(RankedTensorType type, ArrayRef<char> bytes) {
  if (type.getNumElements() <= longestInline)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  BlobEntry &entry = findEntry(type.getContext(), bytes);
  if (bytesIn(entry).empty())
    entry.setBlob(HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignof(int64_t)));
  return elementsIn(type, entry);
}

ElementsAttr takeElements(RankedTensorType type, std::vector<char> bytes) {
  if (type.getNumElements() <= longestInline)
    return makeElements(type, bytes);
  ArrayRef<char> data = bytes;
  size_t count = 0;
  blobsOf(type.getContext()).getBlobMap([&](const auto &entries) { count = entries.size(); });
  BlobEntry &entry = blobsOf(type.getContext()).insert("t" + std::to_string(count));
  takenBytes()[data.data()] = std::move(bytes);
  entry.setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
      data, alignof(int64_t), [](void *start, size_t, size_t) { takenBytes().erase(start); }));
  return elementsIn(type, entry);
}

void releaseElements(ElementsAttr elements) {
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(elements))
    blob.getRawHandle().getResource()->setBlob({});
}

std::vector<char> reclaimElements(ElementsAttr elements) {
  ElementBytes held(elements);
  auto taken = takenBytes().extract(held.bytes().data());
  if (!taken)
    return held.bytes();
  releaseElements(elements);
  return std::move(taken.mapped());
}

void releaseUnusedBlobs(MLIRContext &context, ArrayRef<ModuleOp> modules) {
  DenseSet<const BlobEntry *> used = blobsUsedBy(modules);
  SmallVector<StringRef> unused;
  blobsOf(&context).getBlobMap([&](const llvm::StringMap<BlobEntry> &entries) {
    for (const auto &[name, entry] : entries)
      if (!bytesIn(entry).empty() && !used.contains(&entry))
        unused.push_back(name);
  });
  for (StringRef name : unused)
    blobsOf(&context).update(name, {});
#ifdef __GLIBC__
  // Or the heap would keep what many small blobs took, beside the one large blob that comes next.
  malloc_trim(0);
#endif
}

} // namespace ingot
