"""Autograd nodes by what they can do to a gradient."""


def _nodes(names: str) -> frozenset[str]:
    return frozenset(f"{name}Backward{number}" for name in names.split() for number in "012")


# These only look at their gradient in another shape, which does not fail.
RESHAPING = _nodes("View T Transpose Permute UnsafeView Squeeze Unsqueeze Alias")
# These only move their gradient on, so it is finite if the one that they got is.
PASSING_ON = RESHAPING | _nodes(
    "Reshape ReshapeAlias Clone Add Sub Neg Expand Sum Mean Split UnsafeSplit SplitWithSizes Unbind Select "
    "Slice Gather Index Embedding LeakyRelu MaxPool2DWithIndices"
)
# These pass on only a part of it to an input, and so may drop a NaN.
DROPPING = _nodes("Relu Clamp Cat Stack")
# These spoil a gradient only by an overflow, or with a NaN that forward made.
WELL_BEHAVED = _nodes(
    "Addmm Mm Bmm Mv Baddbmm Convolution Mul Tanh Sigmoid Gelu Silu NativeBatchNorm CudnnBatchNorm "
    "NativeLayerNorm"
)
PLAIN = PASSING_ON | DROPPING | WELL_BEHAVED
# These may well give a NaN, but hardly ever raise.
ELEMENTARY = _nodes("Div Log Exp Sqrt Pow Softmax LogSoftmax Where MaskedFill")
