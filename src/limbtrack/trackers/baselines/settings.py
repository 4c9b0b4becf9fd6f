"""Settings of the five methods that the thesis tries in its third chapter."""

from typing import Literal

from pydantic import Field

from limbtrack.files import Entry


class MogSettings(Entry):
    learning_rate: float = Field(
        0.002, ge=0, le=1, description="How much of the background each frame replaces."
    )


class SkinSettings(Entry):
    spread: float = Field(3.0, gt=0, le=10, description="Standard deviations that count as skin.")


class CamshiftSettings(Entry):
    bins: int = Field(16, ge=2, le=64, description="Histogram bins along each colour axis.")


class MrfhSettings(Entry):
    bins: int = Field(16, ge=2, le=64, description="Histogram bins along each axis.")


class MlpSettings(Entry):
    inputs: Literal["colour"] = Field("colour", description="What the perceptron sees.")


class BaselineSettings(Entry):
    mog: MogSettings = Field(MogSettings(), description="Method mog: a mixture of Gaussians.")
    skin: SkinSettings = Field(SkinSettings(), description="Method skin: a Gaussian in colour.")
    camshift: CamshiftSettings = Field(CamshiftSettings(), description="Method camshift.")
    mrfh: MrfhSettings = Field(
        MrfhSettings(), description="Method mrfh: CAMSHIFT on receptive field histograms."
    )
    mlp: MlpSettings = Field(MlpSettings(), description="Method mlp: a perceptron on pixels.")
