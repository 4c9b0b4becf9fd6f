"""`limbtrack` with the colour tracker, slowed and saving often, for tests that interrupt it."""

import time

import limbtrack.project.running.loop
from limbtrack.cli.main import main
from tests.clips import ColourTracker


class SlowTracker(ColourTracker):
    def track(self, sweep):
        for stretch in super().track(sweep):
            time.sleep(0.01)
            yield stretch


if __name__ == "__main__":
    limbtrack.project.running.loop.make_tracker = SlowTracker
    limbtrack.project.running.loop.SAVE_EVERY_S = 0.02
    main()
