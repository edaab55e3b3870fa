"""Every patch of OVOS, every use of its private names, and what differs between its versions.

A patch is a context manager that undoes it, and fails if its target is gone.
"""

from pytest_thalovant.rig.upstream.background import *
from pytest_thalovant.rig.upstream.core import *
from pytest_thalovant.rig.upstream.dialogs import *
from pytest_thalovant.rig.upstream.engines import *
from pytest_thalovant.rig.upstream.http import *
from pytest_thalovant.rig.upstream.kit_dialogs import *
from pytest_thalovant.rig.upstream.log import *
from pytest_thalovant.rig.upstream.main import *
from pytest_thalovant.rig.upstream.manager import *
from pytest_thalovant.rig.upstream.media import *
from pytest_thalovant.rig.upstream.models import *
from pytest_thalovant.rig.upstream.network import *
from pytest_thalovant.rig.upstream.player import *
from pytest_thalovant.rig.upstream.process import *
from pytest_thalovant.rig.upstream.shortcuts import *
from pytest_thalovant.rig.upstream.skills import *
from pytest_thalovant.rig.upstream.templates import *
from pytest_thalovant.rig.upstream.trainers import *
from pytest_thalovant.rig.upstream.zones import *
from thalovant_skillkit._testing.upstream import *
