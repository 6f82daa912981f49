"""What to tell a student about each mistake. A sentence names the kind, never the value."""

from grader.errors import Message

_FEEDBACK = {
    "transposed-weights": Message(
        "The weights were read the wrong way round. Check which are the rows and which the columns."
    ),
    "dropped-bias": Message("The bias is missing. Add it after you sum the products."),
    "skipped-activation": Message("The activation was not applied. Pass each value through it."),
    "activation-on-output": Message("An activation was applied to the output, which has none."),
    "sign-slip": Message("Check the signs: a minus was lost or gained on the way."),
    "too-few-decimals": Message("This is rounded too far. Give as many decimals as are asked."),
    "percent-as-number": Message(
        "This looks like a percentage without its % sign. Add the sign, or divide by 100."
    ),
    "transposed-answer": Message(
        "The rows and columns are swapped. This is the transpose of the matrix that is asked for."
    ),
    "no-mask": Message(
        "The mask is missing. Leave out the positions that it hides, such as later tokens."
    ),
    "mask-as-zero": Message(
        "A masked score was set to 0, but e⁰ is 1. Leave masked positions out of the softmax."
    ),
    "mask-after-softmax": Message(
        "The mask came after the softmax, so a row no longer sums to 1. Mask first."
    ),
    "softmax-wrong-axis": Message(
        "The softmax ran the wrong way. Check whether each row or each column must sum to 1."
    ),
    "softmax-without-exp": Message(
        "The scores were divided by their sum as they stand. Raise e to each score first."
    ),
    "missing-scale": Message("The scores were not divided by √d before the softmax."),
    "unasked-scale": Message("The scores were divided by √d, which this exercise does not do."),
    "wrong-scale": Message(
        "The scores were divided by the wrong number. Use the square root of a key's width."
    ),
    "dropped-residual": Message("The residual is missing. Add the block's input to its result."),
    "residual-after-norm": Message(
        "The residual added the normalised input. It adds the input from before the norm."
    ),
    "skipped-norm": Message("A normalisation was skipped. Normalise each row before you use it."),
    "layernorm-for-rmsnorm": Message(
        "The mean was subtracted, as in LayerNorm. RMSNorm only divides by the root mean square."
    ),
    "sum-for-mean": Message(
        "The values were summed but not averaged. Divide their sum by the number of entries."
    ),
    "sample-variance": Message(
        "The variance was divided by the number of entries less 1. Divide by the number itself."
    ),
    "stale-shares": Message(
        "These are the previous layer's shares. Each layer works out its own, from its own input."
    ),
    "dropped-position": Message("The position vectors were not added to the embeddings."),
    "degrees-for-radians": Message("The angles were taken as degrees. They are in radians."),
    "log-base-10": Message("The logarithm was taken to base 10. Use the natural logarithm, ln."),
    "skipped-activation-gradient": Message(
        "The gradient passed the activation unchanged. Multiply it by the activation's slope."
    ),
    "updated-weights-in-backprop": Message(
        "The backward pass used updated weights. Find every gradient before you update any."
    ),
    "forgotten-path": Message(
        "A path is missing. This value is used in several places, so add the gradients of them all."
    ),
    "missing-transpose": Message("A transpose is missing. Swap that matrix's rows and columns."),
    "missing-root": Message("The square root was not taken."),
    "log-not-base-2": Message("The logarithm has the wrong base. Use base 2 here."),
    "gradient-ascent": Message("The update went uphill. Subtract the gradient times the rate."),
    "swapped-gate": Message("The activation was applied to the wrong branch. It goes on the gate."),
    "flipped-kernel": Message("The kernel was flipped. Lay it over the input as it stands."),
    "uncounted-biases": Message("The biases were not counted. Each is a parameter, even a zero."),
}


def feedback_for(mistake: str) -> Message | None:
    """None for a mistake of a plugin's own, whose statement file has the sentence."""
    return _FEEDBACK.get(mistake)
