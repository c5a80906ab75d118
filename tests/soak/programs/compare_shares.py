"""Hold the ten hottest named functions of one profile against another.

usage: compare_shares.py JUDGE OURS, two files of lines "SAMPLES FUNCTION"
"""

import math
import sys
from collections import Counter

# Ticks miss the first microseconds after a sleep, which reach a little into the next call.
BLIND = 0.04


def read(path):
    counts = Counter()
    for line in open(path):
        samples, function = line.split()
        counts[function] += float(samples)
    return counts, sum(counts.values())


(judge, judged), (ours, sampled) = read(sys.argv[1]), read(sys.argv[2])
# Ranking by one profile alone would pick the functions in which it was lucky.
hottest = [name for name, _ in (judge + ours).most_common() if name in judge and name[0] != "["][:10]
worst = 0.0
for name in hottest:
    both = (judge[name] + ours[name]) / (judged + sampled)
    error = math.sqrt(both * (1 - both) * (1 / judged + 1 / sampled))
    worst = max(worst, (abs(judge[name] / judged - ours[name] / sampled) - BLIND * both) / error)
    print(f"{judge[name] / judged:6.1%} {ours[name] / sampled:6.1%} {name}")
print(f"{judged:.0f} and {sampled:.0f} samples differ by {worst:.1f} standard errors at most")
sys.exit(len(hottest) < 10 or worst > 4)
