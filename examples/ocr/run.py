"""Reads a page with PP-OCR's two models. Each is compiled once, and takes any size."""

import argparse
import importlib.metadata
import time
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import ingot

MODELS = Path(str(importlib.metadata.distribution("rapidocr").locate_file("rapidocr/models")))
FINDER, READER = (MODELS / f"PP-OCRv6_{name}_small.onnx" for name in ("det", "rec"))
LINES = ["Compile once", "Every line of this page has another width.", "Invoice 2048: 37.50 EUR"]
LONGEST_SIDE, LINE_HEIGHT = 1600, 48

Box = tuple[float, float, float, float]


def sample_page() -> Image.Image:
    page = Image.new("RGB", (720, 260), "white")
    font = ImageFont.load_default(30)
    ImageDraw.Draw(page).multiline_text((40, 40), "\n".join(LINES), "black", font, spacing=36)
    return page


def as_input(image: Image.Image) -> NDArray[np.float32]:
    """A batch of one, in planes of blue, green and red, from -1 to 1."""
    planes: NDArray[np.float32] = np.asarray(image, np.float32).transpose(2, 0, 1)[None, ::-1]
    return planes / np.float32(127.5) - np.float32(1)


def find_lines(finder: ingot.Session, page: Image.Image) -> list[Box]:
    """The model marks the core of each line, on a page whose sides are multiples of 32."""
    shrink = min(1, LONGEST_SIDE / max(page.size))
    width, height = (max(1, round(side * shrink / 32)) * 32 for side in page.size)
    [marks] = finder.run(as_input(page.resize((width, height)))).values()
    boxes = []
    for rows, columns in ndimage.find_objects(ndimage.label(marks[0, 0] > 0.3)[0]):
        high, wide = rows.stop - rows.start, columns.stop - columns.start
        if min(high, wide) < 3:
            continue
        margin = 0.8 * high * wide / (high + wide)
        x, y = page.width / width, page.height / height
        left, right = max(columns.start - margin, 0), min(columns.stop + margin, width)
        top, bottom = max(rows.start - margin, 0), min(rows.stop + margin, height)
        boxes.append((left * x, top * y, right * x, bottom * y))
    return boxes


def read_line(reader: ingot.Session, line: Image.Image, alphabet: list[str]) -> str:
    """Greedy CTC: the best symbol of each column, without repeats and blanks."""
    width = max(16, round(line.width * LINE_HEIGHT / line.height))
    [scores] = reader.run(as_input(line.resize((width, LINE_HEIGHT)))).values()
    best = scores[0].argmax(1)
    return "".join(alphabet[symbol] for symbol in best[np.diff(best, prepend=0) != 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="a page with level lines of text")
    options = parser.parse_args()
    try:
        page = Image.open(options.image).convert("RGB") if options.image else sample_page()
    except OSError as error:
        parser.error(str(error))
    finder, reader = (ingot.compile(model, cache=True).session() for model in (FINDER, READER))
    metadata = {entry.key: entry.value for entry in onnx.load(READER).metadata_props}
    alphabet = ["", *metadata["character"].splitlines(), " "]

    start = time.perf_counter()
    for box in find_lines(finder, page):
        print(read_line(reader, page.crop(box), alphabet))
    print(f"({(time.perf_counter() - start) * 1000:.0f} ms)")


if __name__ == "__main__":
    main()
