"""How simulated students are marked: marking.py [STUDENTS [FIRST_SEED]]"""

import sys
from pathlib import Path

import nnctl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import copiers
import students


def check(config, answers):
    return nnctl.check(config, answers).to_dict()


count = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
first = int(sys.argv[2]) if len(sys.argv) > 2 else 0
rates = students.rates(check, count, first) | students.graded_rates(check, count, first)
rates |= copiers.rates(max(1, count // 40), first=first)
for name, (share, cases) in rates.items():
    print(f"{name:8}{share:7.1%}  {round(share * cases):,} of {cases:,}")
