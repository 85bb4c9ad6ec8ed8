"""The outputs of RowSum, for --reference. It takes the folders of the inputs and the outputs."""
import json
import sys
from pathlib import Path

import numpy

inputs, outputs = Path(sys.argv[1]), Path(sys.argv[2])
scale = json.loads((inputs / "attributes.json").read_text())["scale"]
x = numpy.load(inputs / "x.npy").astype(numpy.float64)
numpy.save(outputs / "y.npy", scale * x.sum(axis=1))
