"""Fused image processing, with the same bytes on every CPU and GPU.

>>> import pixfuse as pf
>>> pf.Pipeline().gray().box(11)
Pipeline('gray | box 11x11')

A pipeline is called on an image. Each step is also a function, such as `pf.box(image, 11)`.
"""

from . import _core
from ._alpha import AlphaArray as AlphaArray
from ._arrays import DeviceArray as DeviceArray
from ._clips import read_clips as read_clips
from ._devices import CameraInfo as CameraInfo
from ._devices import DeviceInfo as DeviceInfo
from ._devices import cameras as cameras
from ._devices import devices as devices
from ._errors import Error as Error
from ._files import encode as encode
from ._files import pages as pages
from ._files import read as read
from ._files import write as write
from ._focus import Autofocus as Autofocus
from ._focus import AutofocusResult as AutofocusResult
from ._focus import FocusResult as FocusResult
from ._focus import Move as Move
from ._focus import Sharpness as Sharpness
from ._focus import best_focus as best_focus
from ._focus import judge_focus as judge_focus
from ._focus import sharpness as sharpness
from ._functions import *  # noqa: F403
from ._image_array import ImageArray as ImageArray
from ._info import FileInfo as FileInfo
from ._info import SeriesInfo as SeriesInfo
from ._info import info as info
from ._inputs import Batch as Batch
from ._loader import Failure as Failure
from ._loader import Loader as Loader
from ._metadata import Metadata as Metadata
from ._numbers import PerFrame as PerFrame
from ._numbers import per_frame as per_frame
from ._pinning import pinned as pinned
from ._pipeline import Explanation as Explanation
from ._pipeline import Pipeline as Pipeline
from ._prepared import Prepared as Prepared
from ._stacks import Channel as Channel
from ._stacks import Stack as Stack
from ._video import VideoReader as VideoReader
from ._video import VideoWriter as VideoWriter

__version__ = _core.version
