"""Makes a C++ library of a model. docs/toolchains.md explains it."""

load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

# Never "native": a cached result must suit every machine that takes it.
_LEVELS = [
    "x86-64",
    "x86-64-v3",
    "x86-64-v4+vnni",
    "armv8-a",
    "armv8.2-a+dotprod+fp16",
    "armv8.2-a+dotprod+fp16+i8mm",
]

def _compiler_impl(ctx):
    path = ctx.attr.path or ctx.which("ingot-compile")
    if not path:
        fail("ingot-compile is not on the PATH: install Ingot, or set `path`")
    ctx.symlink(path, "ingot-compile")
    ctx.file("BUILD", 'exports_files(["ingot-compile"])')

ingot_compiler = repository_rule(
    doc = "Makes the compiler an input of each action, so that its contents are in the cache's key.",
    implementation = _compiler_impl,
    attrs = {"path": attr.string()},
    environ = ["PATH"],
    local = True,
)

def _sources_impl(ctx):
    # Which files there are depends on the model, so these are folders. Bazel compiles all of the first.
    sources = ctx.actions.declare_directory(ctx.label.name + ".cc")
    headers = ctx.actions.declare_directory(ctx.label.name + ".h")
    ctx.actions.run_shell(
        command = '"${@:3}" -o "$1" && mkdir -p "$2" && mv "$1"/*.cpp "$2"',
        arguments = [
            headers.path,
            sources.path,
            ctx.file.compiler.path,
            ctx.file.model.path,
            "--emit=cpp",
            "--name=" + ctx.attr.identifier,
        ] + [ctx.expand_location(flag, ctx.attr.data) for flag in ctx.attr.flags],
        inputs = [ctx.file.model] + ctx.files.data,
        tools = [ctx.file.compiler],
        outputs = [sources, headers],
        mnemonic = "IngotCompile",
        progress_message = "Compiling the model " + ctx.attr.identifier,
    )
    context = cc_common.create_compilation_context(
        headers = depset([headers]),
        includes = depset([headers.path]),
    )
    return [DefaultInfo(files = depset([sources])), CcInfo(compilation_context = context)]

_sources = rule(
    implementation = _sources_impl,
    attrs = {
        "compiler": attr.label(allow_single_file = True, cfg = "exec"),
        "data": attr.label_list(allow_files = True),
        "flags": attr.string_list(),
        "identifier": attr.string(),
        "model": attr.label(allow_single_file = True, mandatory = True),
    },
)

def ingot_model(
        name,
        model,
        cpu = _LEVELS,
        flags = [],
        data = [],
        compiler = Label("@ingot_compiler//:ingot-compile"),
        copts = ["-std=c++17", "-O2", "-fno-fast-math", "-fno-math-errno", "-fno-lto"],
        **kwargs):
    """A cc_library with the headers NAME.h and NAME.hpp. `data` is what else the compiler reads."""
    _sources(
        name = name + "_sources",
        identifier = name,
        model = model,
        flags = ["--cpu=" + ",".join(cpu)] + flags,
        data = data,
        compiler = compiler,
    )
    cc_library(
        name = name,
        srcs = [name + "_sources"],
        deps = [name + "_sources"],
        copts = copts,
        linkstatic = True,
        **kwargs
    )
