"""Groups, joins and converts tables with pandas."""

import importlib
import io

# Their types are not installed where the linter runs.
numpy, pandas = importlib.import_module("numpy"), importlib.import_module("pandas")


def summarise(seed: int) -> int:
    random = numpy.random.default_rng(seed)
    table = pandas.DataFrame({"shop": random.integers(0, 500, 50_000), "sum": random.random(50_000)})
    table["label"] = table["shop"].apply(lambda shop: f"shop {shop}")
    joined = table.merge(table.groupby("label")["sum"].mean().reset_index(), on="label")
    return len(pandas.read_csv(io.StringIO(joined.sort_values("sum_x").to_csv())))


print(sum(summarise(seed) for seed in range(8)))
