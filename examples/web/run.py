"""Builds a page that classifies a digit in WebAssembly, and serves it to this machine."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).absolute().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=HERE.parents[1] / "build/web")
    parser.add_argument("--port", default="8000")
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()

    prefix = os.environ.get("INGOT_PREFIX")
    compiler = f"{prefix}/bin/ingot-compile" if prefix else "ingot-compile"
    library, site = options.folder / "digits", options.folder / "site"
    flags = ["--emit=cpp", "--name=digits", "--cpu=wasm32"]
    subprocess.run([compiler, HERE / "../digits/digits.tflite", *flags, "-o", library], check=True)
    site.mkdir(exist_ok=True)
    clang = [sys.executable, "-m", "ziglang", "cc", "--target=wasm32-wasi", "-mexec-model=reactor"]
    sources = [HERE / "classify.c", *library.glob("*.cpp")]
    subprocess.run(
        [*clang, "-O2", "-s", "-I", library, *sources, "-o", site / "digits.wasm"], check=True
    )
    shutil.copy(HERE / "index.html", site)
    if not options.build_only:
        os.execl(
            sys.executable,
            sys.executable,
            "-m",
            "http.server",
            "-b",
            "127.0.0.1",
            "-d",
            site,
            options.port,
        )


if __name__ == "__main__":
    main()
