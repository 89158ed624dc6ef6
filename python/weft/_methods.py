"""The base of Tensor that holds its ops. _ops/methods.py fills it, and _methods.pyi lists them."""


class Methods:
    pass
