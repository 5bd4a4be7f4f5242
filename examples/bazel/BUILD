load("@ingot//:defs.bzl", "ingot_model")
load("@rules_cc//cc:cc_binary.bzl", "cc_binary")

ingot_model(
    name = "digits",
    model = "digits.tflite",
)

cc_binary(
    name = "classify",
    srcs = ["classify.cpp"],
    copts = ["-std=c++17"],
    deps = [":digits"],
)
