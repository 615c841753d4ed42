"""With this folder on PYTHONPATH, a JPEG whose comment asks for it crashes or hangs the decoder."""

import ctypes
import sys
from importlib.machinery import PathFinder


class Poisoner:
    @staticmethod
    def find_spec(name, path, target=None):
        if name != "drcore.imaging.raster":
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_poison(module):
            load(module)
            decode = module.decode_raster

            def poisoned(image, data, side):
                if image.info.get("comment") == b"crash":
                    ctypes.string_at(0)
                if image.info.get("comment") == b"hang":
                    ctypes.PyDLL(None).sleep(10_000)  # holds the interpreter, as C code can
                return decode(image, data, side)

            module.decode_raster = poisoned

        spec.loader.exec_module = load_and_poison
        return spec


sys.meta_path.insert(0, Poisoner)
