"""Whether late epochs are slower than early ones: epochs.py CONFIG"""

import sys
import time
from pathlib import Path
from statistics import median

from nnctl.config.source import open_config
from nnctl.data.loading import load_sources
from nnctl.training.run import plan_run
from nnctl.training.trainer import Trainer

with open_config(Path(sys.argv[1])) as (config, _):
    trainer = Trainer([plan_run(config, load_sources(config))], record=True)
seconds = []
while trainer.running:
    start = time.perf_counter()
    trainer.train_epoch()
    seconds.append(time.perf_counter() - start)
print(f"\nSeconds for epoch 1: {seconds[0]:.3f}; for epoch {len(seconds)}: {seconds[-1]:.3f}")
print(f"Median of the first five: {median(seconds[:5]):.3f}; of the last five: {median(seconds[-5:]):.3f}")
