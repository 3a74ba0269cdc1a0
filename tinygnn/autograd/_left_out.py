"""What PyTorch has and tinygnn leaves out, with what to write instead."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NoReturn


def by_name(hints: Mapping[str, str]) -> dict[str, str]:
    """{"a b": hint} as {"a": hint, "b": hint}."""
    return {name: hint for names, hint in hints.items() for name in names.split()}


TENSORS = by_name(
    {
        "cuda half bfloat16 pin_memory amp autocast compile jit": (
            "it runs float32 and float64 on the CPU: drop this call"
        ),
        "grad_fn": "see x.node, or draw the tape with viz",
        "register_hook": (
            "call x.retain_grad() and read x.grad after backward(), or use trace.Trace"
        ),
        "detach_": "write x = x.detach()",
        "t_ transpose_ resize_": "assign the result of t, transpose or reshape",
        "index_put index_put_ index_fill index_fill_ index_copy index_copy_ masked_scatter": (
            "write x[index] = values"
        ),
        "scatter_reduce scatter_reduce_ index_reduce index_reduce_ segment_reduce": (
            "write interop.scatter(src, index, reduce=...)"
        ),
        "take take_along_dim select": "write x[index], or gather",
        "kthvalue quantile mode": "use sort, or NumPy on x.numpy()",
        "addmm addmm_ baddbmm addcmul addcmul_ addcdiv addcdiv_ lerp lerp_": (
            "write it with +, * and @"
        ),
        "tensordot inner kron cross": "write it with einsum",
        "hstack vstack column_stack": "use cat or stack with dim=",
        "tan sinh cosh": "write it with sin, cos and exp",
        "to_sparse to_dense is_sparse coalesce indices values sparse_coo_tensor": (
            "a sparse matrix is SciPy's, as in graph.to_scipy() @ x; for learnt weights use "
            "nn.propagate(graph, x, weight)"
        ),
        "linalg inverse pinverse det svd eig matrix_power": (
            "for lengths use norm; for the rest, np.linalg on x.numpy(), without a gradient"
        ),
        "complex real imag conj polar view_as_complex view_as_real": (
            "keep the real and imaginary parts as two tensors"
        ),
        "bernoulli_ random_ exponential_": "write x.copy_(...) with a draw such as tg.bernoulli(p)",
        "Generator": "pass rng=, a seed or a NumPy generator, or call tg.manual_seed",
        "enable_grad set_grad_enabled inference_mode": "use tg.no_grad()",
        "utils": "batch graphs with tg.DataLoader",
        "distributions meshgrid combinations cartesian_prod triu_indices tril_indices "
        "searchsorted bucketize": ("use NumPy, and tg.tensor on its result"),
        "nelement": "write x.numel()",
        "ndimension": "write x.ndim",
        "absolute": "use abs",
        "multiply divide true_divide subtract negative floor_divide remainder": (
            "write it with *, /, -, // or %"
        ),
        "greater greater_equal less less_equal not_equal": "write it with >, >=, <, <= or !=",
        "bitwise_and bitwise_or bitwise_not bitwise_xor logical_xor": "use &, |, ~ or ^ on masks",
        "swapaxes swapdims adjoint H mH": "use transpose",
        "moveaxis": "use movedim",
        "ravel": "use flatten",
        "fliplr flipud rot90": "use flip",
        "tensor_split split_with_sizes hsplit vsplit": "use split or chunk",
        "aminmax fmax fmin": "use amin and amax, or minimum and maximum",
        "argwhere": "use nonzero",
        "where": "write tg.where(condition, x, other)",
        "bernoulli multinomial": "call the function of that name, as in tg.bernoulli(x)",
        "new": "use new_zeros, new_empty or new_tensor",
        "byte char short": "use bool, int or long",
        "diag_embed diagflat": "write x.unsqueeze(-1) * tg.eye(n)",
        "diff unfold as_strided": "write it with slices",
        "nansum nanmean nanmedian": "leave the NaNs out first, with x[~x.isnan()] or nan_to_num",
        "trunc fix frac fmod": "write it with x.div(y, rounding_mode='trunc')",
        "logaddexp logcumsumexp": "write it with stack and logsumexp",
        "cumprod exp2 logit xlogy float_power hypot": "write it with exp, log, pow and cumsum",
        "addbmm addmv addr ger vdot cov corrcoef": "write it with +, * and @",
        "acos asin atan atan2 acosh asinh atanh arccos arcsin arctan arctan2 erf erfc erfinv "
        "lgamma digamma cummax cummin": (
            "write the op with autograd.record, or use NumPy or SciPy on x.numpy()"
        ),
        "histc histogram unique_consecutive isposinf isneginf": "use NumPy on x.numpy()",
        "cholesky qr slogdet logdet matrix_exp": "use scipy.linalg on x.numpy(), with no gradient",
        "is_cuda is_cpu get_device share_memory_": "it is always on the CPU",
        "is_floating_point is_complex": "a Tensor always holds real floats",
        "is_contiguous stride storage data_ptr element_size itemsize nbytes layout": (
            "ask the array, x.numpy()"
        ),
        "to_sparse_coo to_sparse_csr to_sparse_csc": "use scipy.sparse on x.numpy()",
        "apply_ map_ set_ put_ masked_scatter_ resize_as_": "use x.copy_ or x[index] = values",
    }
)
FUNCTIONAL = by_name(
    {
        "embedding": "write weight[ids], or use nn.Embedding",
        "bilinear": "write it with tg.einsum",
        "conv1d conv2d max_pool1d max_pool2d": "there are no convolutions on grids",
        "relu6 hardtanh": "use x.clamp",
        "selu celu": "write it with elu",
        "mish": "write x * softplus(x).tanh()",
        "gumbel_softmax": "add -(-tg.rand_like(x).log()).log() to x, and take a softmax",
        "cosine_embedding_loss hinge_embedding_loss": "write it with cosine_similarity and relu",
    }
)
AUTOGRAD = {
    "grad": "call backward() and read x.grad; there is no gradient of a gradient",
    "Function": "write an op with autograd.record",
    "Variable": "write tg.tensor(values, requires_grad=True)",
    "detect_anomaly": "use trace.detect_nan()",
    "set_detect_anomaly": "use trace.detect_nan()",
}
GRAPHS = by_name(
    {
        "train_mask val_mask test_mask": "masks belong to the data set, as in dataset.train_mask",
        "num_node_features": "write graph.num_features",
        "to_data_list": "use tg.unbatch",
        "clone cpu cuda": "a Graph never changes and lives on the CPU: drop this call",
    }
)


def missing(where: str, hints: Mapping[str, str], names: Iterable[str]) -> Callable[[str], Any]:
    """A module's `__getattr__`. It gives the hint for a name, or else the closest of `names`."""

    def explain(name: str) -> NoReturn:
        close = [] if name.startswith("_") else get_close_matches(name, list(names), 3, 0.75)
        guess = f"did you mean {' or '.join(close)}? " * bool(close)
        hint = hints.get(name, f"{guess}docs/from-pyg.md lists what there is")
        raise AttributeError(f"{where} has no {name}: {hint}")

    return explain


class LeftOut:
    """An attribute that explains its absence. A `__getattr__` would slow every op by a tenth."""

    def __init__(self, name: str, hint: str) -> None:
        self.name, self.hint = name, hint

    def __get__(self, instance: Any, owner: type) -> NoReturn:
        raise AttributeError(f"tinygnn's {owner.__name__} has no {self.name}: {self.hint}")


def leave_out(cls: type, hints: Mapping[str, str]) -> None:
    for name, hint in hints.items():
        setattr(cls, name, LeftOut(name, hint))


def package_getattr(name: str) -> Any:
    """`tg.nn` and `tg.optim` need no import of their own, as in PyTorch. Nor does the rest."""
    if name.isidentifier() and not name.startswith("_") and find_spec(f"tinygnn.{name}"):
        return import_module(f"tinygnn.{name}")
    return missing("tinygnn", TENSORS, vars(import_module("tinygnn")))(name)
