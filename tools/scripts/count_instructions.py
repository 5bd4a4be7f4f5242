"""Counts the instructions of one run on emulated Arm cores. See docs/performance.md."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BOARD = "qemu-system-arm -nodefaults -nic none -display none -semihosting -M"
AARCH64 = "aarch64-linux-gnu", "-static"
# Each core's compiler, its flags, the emulator, and for a board where its memory is.
CORES = {
    "cortex-m4": ("arm-none-eabi", "-mcpu=cortex-m4 -mfloat-abi=hard", f"{BOARD} mps2-an386", 0x21),
    "cortex-m55": (
        "arm-none-eabi",
        "-mcpu=cortex-m55 -mfloat-abi=hard",
        f"{BOARD} mps3-an547",
        0x60,
    ),
    "cortex-a7": ("arm-linux-gnueabihf", "-static -mcpu=cortex-a7 -mfpu=neon-vfpv4", "qemu-arm", 0),
    "cortex-a53": (*AARCH64, "qemu-aarch64 -cpu cortex-a53", 0),
    "cortex-a76": (*AARCH64, "qemu-aarch64 -cpu cortex-a76", 0),
    "cortex-a710": (*AARCH64, "qemu-aarch64 -cpu max,sve=off,sme=off,pauth=off", 0),
}
MAIN = """#include "net.h"
static net_memory memory;
static _Alignas(64) char {buffers};
int main(int argc, char **argv) {{
  const void *inputs[] = {{{INPUT}}};
  void *outputs[] = {{{OUTPUT}}};
  net_session session;
  int status = net_open(&session, memory.state, memory.arena);
  for (int runs = argv[1][0] - '0'; runs > 0 && !status; --runs)
    status = net_run_buffers(&session, inputs, outputs);
  return status;
}}
"""


def call(folder: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def measure(folder: Path, compile_model: list[str | Path], core: str) -> str:
    triple, flags, emulator, memory = CORES[core]
    call(folder, *compile_model, "--emit=cpp", "--name=net", "-o", ".", f"--cpu={core}")
    sizes = dict(re.findall(r"#define NET_(\w+)_BYTES (\d+)", (folder / "net.h").read_text()))
    ports = {role: [name for name in sizes if role in name] for role in ("INPUT", "OUTPUT")}
    buffers = [f"{name}[{sizes[name]}]" for names in ports.values() for name in names]
    lists = {role: ", ".join(names) for role, names in ports.items()}
    (folder / "main.c").write_text(MAIN.format(buffers=", ".join(buffers), **lists))

    gcc = [f"{triple}-gcc", "-O2", *flags.split()]
    call(folder, *gcc, "-fno-exceptions", "-c", *folder.glob("*.cpp"))
    objects = sorted(folder.glob("*.o"))
    board = f"--specs=rdimon.specs -Wl,--section-start=.vectors=0,-Ttext-segment={memory << 24:#x}"
    start_up = [*board.split(), str(ROOT / "examples/board/startup.c")] if memory else []
    call(folder, *gcc, "main.c", *objects, *start_up, "-lm", "-o", "net")
    call(
        folder,
        "gcc",
        "-O2",
        "-shared",
        "-fPIC",
        ROOT / "tools/scripts/count_plugin.c",
        "-o",
        "count",
    )

    program = ["-plugin", "./count", *(["-kernel", "net", "-append"] if memory else ["net"])]
    once, twice = (int(call(folder, *emulator.split(), *program, n).split()[-1]) for n in "12")
    if not memory:
        return f"{twice - once:,}"
    flash = int(call(folder, f"{triple}-size", "--totals", *objects).splitlines()[-1].split()[0])
    ram = sum(int(sizes[name]) for name in ("STATE", "ARENA", *ports["INPUT"], *ports["OUTPUT"]))
    return f"{twice - once:,}; flash {flash:,}; RAM {ram:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--core", action="append", choices=CORES, help="by default, all")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--flag", action="append", default=[], help="one more for ingot-compile")
    options = parser.parse_args()
    for model in options.models:
        for core in options.core or CORES:
            command = [options.bin.resolve() / "ingot-compile", model.resolve(), *options.flag]
            with tempfile.TemporaryDirectory() as folder:
                print(f"{model.name} on {core}: {measure(Path(folder), command, core)}", flush=True)


if __name__ == "__main__":
    main()
