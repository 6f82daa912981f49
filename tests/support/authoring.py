"""Formula files and pictures for the tests of a course's own exercises."""

from io import BytesIO

from PIL import Image

from tests.support.school import COURSE

OWN = f"{COURSE}/exercises/neuron"
# On the default numbers, z = [4, 7] and y = 11.
NEURON = """# A neuron

Find $z$ and $y$.

```network
x = vary([2, 1], -9, 9)
W = [[1, 2], [3, 1]]
z = W @ x
y = sum(z)
```
"""
ANSWERS = {"z": [4, 7], "y": 11}
SHARED = {"slug": "p", "exercise": "neuron", "points": 10, "variant": "default"}
WITH_PICTURE = NEURON.replace("Find", "![The net](net.png)\n\nFind")
THREE_LAYERS = r"""# Three layers, forwards and backwards

Each layer works out $z = W a + b$, and the first two apply $\tanh$. The loss is
$L = \frac12 (y - t)^2$. Find it and its gradients, and take one step of size {{ eta }}.

```network
x = vary([[1], [2]], -2, 2)                       # input
t = vary(2, 1, 3)                                 # target
W1 = vary([[0.5, -0.4], [0.2, 0.3]], -0.6, 0.6, step=0.1)
b1 = [[0.2], [-0.1]]
W2 = [[0.9, -0.7], [0.8, 0.6]]
b2 = [[0.3], [0.4]]
W3 = [[1.5, -1]]
b3 = [[-0.5]]
eta = 0.5                                         # learning rate
z1 = W1 @ x + b1
a1 = tanh(z1)
z2 = W2 @ a1 + b2
a2 = tanh(z2)
y = W3 @ a2 + b3                                  # output
L = sum((y - t) ** 2) / 2                         # loss
delta2 = grad(L, z2)                              # $\delta_2$
delta1 = grad(L, z1)                              # $\delta_1$
dW1 = grad(L, W1)
W1_new = W1 - eta * dW1
```
"""


def picture(kind="PNG", colour="navy", size=(60, 40), **options):
    file = BytesIO()
    Image.new("RGB", size, colour).save(file, kind, **options)
    return file.getvalue()


def save(client, text=NEURON, expect=201, at=OWN):
    return client.put(at, {"text": text}, expect)


def put_picture(client, content, name="net.png", expect=200, at=OWN):
    return client.send("PUT", f"{at}/pictures/{name}", data=content, expect=expect)
