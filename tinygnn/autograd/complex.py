"""Complex numbers in real tensors: a row has all its real parts, and then the imaginary ones."""

import numpy as np

from tinygnn.autograd.tensor import Tensor, record


def complex_product(x: Tensor, y: Tensor) -> Tensor:
    """z = x y for each complex channel, so dx = dz conjugate(y) and dy = dz conjugate(x).

    x, y and z are (rows, 2 channels).

    >>> complex_product(Tensor([[1.0, 2.0]]), Tensor([[3.0, 4.0]])).tolist()  # (1 + 2i)(3 + 4i)
    [[-5.0, 10.0]]
    """
    X, Y = _complex(x.data), _complex(y.data)
    return record(
        _real(X * Y),
        (x, lambda grad: _real(_complex(grad) * Y.conj())),
        (y, lambda grad: _real(_complex(grad) * X.conj())),
        op="complex_product",
    )


def _complex(rows: np.ndarray) -> np.ndarray:
    middle = rows.shape[1] // 2
    z = np.empty((len(rows), middle), np.result_type(rows, np.complex64))
    z.real, z.imag = rows[:, :middle], rows[:, middle:]
    return z


def _real(z: np.ndarray) -> np.ndarray:
    return np.hstack([z.real, z.imag])
