"""Print the figures that the docs state. Run it on a machine that is doing nothing else."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path


def main() -> None:
    folder = Path(__file__).parent
    names = [module.name for module in pkgutil.iter_modules([str(folder)])]
    topics = [name for name in names if "\ndef run(" in (folder / f"{name}.py").read_text("utf-8")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"default: all of {', '.join(topics)}")
    parser.add_argument("--data", type=Path, help="the folder of real footage; skipped without")
    parser.add_argument("--quick", action="store_true", help="small inputs, to check that it runs")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(topics):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    for topic in options.topics or topics:
        print(f"\n## {topic}", flush=True)
        import_module(f"benchmarks.{topic}").run(options.data, options.quick)


if __name__ == "__main__":
    main()
