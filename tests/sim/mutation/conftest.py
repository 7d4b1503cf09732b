from pathlib import Path

import pytest

from sparring_cli.targets import TargetOptions

SMALL = Path(__file__).parent / "benches" / "small.py"
EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"


@pytest.fixture(scope="session")
def label():
    """A bench of small.py or of the manual's examples, as --bench names it."""
    return lambda name: (
        str(file) if (file := EXAMPLES / f"{name}.py").exists() else f"{SMALL}:{name}"
    )


@pytest.fixture(scope="session")
def testbench(label):
    def load(name, **options):
        (bench,) = TargetOptions(bench=label(name), **options).targets().benches
        return bench

    return load
