"""Count the parameters of a real decoder from its published sizes."""

from grader.sdk import Config, Exercise, Numbers, Random, Sheet, flag, whole

from .counts import feed_forward, gains, layer, model, projections, table


class Decoder(Config):
    vocab: int = whole(1, 1_000_000)
    d: int = whole(1, 32_768)
    layers: int = whole(1, 256)
    heads: int = whole(1, 256)
    kv_heads: int = whole(1, 256)
    head_dim: int = whole(1, 1024)
    d_ff: int = whole(1, 262_144)
    qk_norm: bool = flag()
    tied: bool = flag()

    def check(self) -> None:
        if self.heads % self.kv_heads:
            self.refuse("kv_heads", "Expected a number that divides {whole}.", whole=self.heads)


def solve(net: Decoder, sheet: Sheet) -> None:
    embedding = sheet.exact("embedding", table, net.vocab, net.d)
    attention = sheet.exact("attention", projections, net.d, net.head_dim, net.heads, net.kv_heads)
    ffn = sheet.exact("ffn", feed_forward, 3, net.d, net.d_ff)
    norms = sheet.exact("norms", gains, net.d, 2 if net.qk_norm else 0, net.head_dim)
    per_layer = sheet.exact("per_layer", layer, attention, ffn, norms)
    output = sheet.exact("output", 0 if net.tied else embedding)
    total = sheet.exact("total", model, embedding, net.layers, per_layer, net.d, output)

    ungrouped = projections(net.d, net.head_dim, net.heads, net.heads)
    sheet.mistake("ungrouped-heads", attention, ungrouped)
    sheet.mistake("uncounted-gate", ffn, feed_forward, 2, net.d, net.d_ff)
    sheet.mistake("misread-tying", output, embedding if net.tied else 0)
    sheet.mistake("uncounted-final-norm", total, total - net.d)


def generate(random: Random) -> Numbers:
    heads, head_dim = random.choice([8, 12, 16]), random.choice([32, 64])
    return {
        "vocab": 1000 * random.integers(8, 65),
        "d": heads * head_dim,
        "layers": random.integers(4, 25),
        "heads": heads,
        "kv_heads": random.choice([2, 4]),
        "head_dim": head_dim,
        "d_ff": heads * head_dim * random.integers(3, 5),
        "qk_norm": random.choice([False, True]),
        "tied": random.choice([False, True]),
    }


def sizes(*values: int, qk_norm: bool = False, tied: bool = False) -> Numbers:
    keys = ("vocab", "d", "layers", "heads", "kv_heads", "head_dim", "d_ff")
    return {**dict(zip(keys, values, strict=True)), "qk_norm": qk_norm, "tied": tied}


exercise = Exercise(
    id="model-size",
    version=1,
    topic="language-models",
    lesson=50,
    config=Decoder,
    solve=solve,
    generate=generate,
    presets={
        "default": sizes(
            151_936, 1024, 28, 16, 8, 128, 3072, qk_norm=True, tied=True
        ),  # Qwen3-0.6B
        "llama-2-7b": sizes(32_000, 4096, 32, 32, 32, 128, 11_008),
        "llama-3.1-8b": sizes(128_256, 4096, 32, 32, 8, 128, 14_336),
        "llama-3.2-1b": sizes(128_256, 2048, 16, 32, 8, 64, 8192, tied=True),
    },
)
