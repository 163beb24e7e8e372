"""Each module against its equations, written out for one image with no shortcuts."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import conv2d, gelu

from reid.models.dmnr import ChannelNrcm, SpatialNrcm
from reid.models.mcf import ChannelMcf, SpatialMcf

C = 16
sides = st.integers(1, 6)
compressions = st.sampled_from([["horizontal", "vertical"], ["horizontal"], ["vertical"]])


def randomised(module):
    torch.manual_seed(0)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return module.double().eval()


def check(module, height, width, equations):
    images = torch.randn(2, C, height, width, dtype=torch.float64)
    torch.testing.assert_close(module(images), torch.stack([equations(image) for image in images]))


def fuse(module, F, P_h, P_v, compression):
    """Eq. 7 to 9, and 16 to 18. P_h is H x C, and P_v is W x C."""
    maps = {"horizontal": P_h[:, None, :], "vertical": P_v[None, :, :]}
    A = sum(maps[name].expand(F.shape[1], F.shape[2], C) for name in compression).permute(2, 0, 1)
    return gelu(module.norm((A * F + F)[None]))[0]


@given(sides, sides, compressions)
def test_s_mcf_follows_equations_1_to_9(height, width, compression):
    module = randomised(SpatialMcf(C, 2, compression))

    def equations(F):
        Q, K, V = module.query(F), module.key(F), module.value(F)
        P_h, P_v = (torch.softmax(Q.mean(d).T @ K.mean(d) / C**0.5, dim=1) @ V.mean(d).T for d in (2, 1))
        return fuse(module, F, P_h, P_v, compression)

    check(module, height, width, equations)


@given(sides, sides, compressions)
def test_c_mcf_follows_equations_10_to_18(height, width, compression):
    module = randomised(ChannelMcf(C, 2, compression))

    def equations(F):
        Q, K, V = module.query(F), module.key(F), module.value(F)
        P_h = V.mean(2).T @ torch.softmax(Q.mean(2) @ K.mean(2).T / height**0.5, dim=0)
        P_v = V.mean(1).T @ torch.softmax(Q.mean(1) @ K.mean(1).T / width**0.5, dim=0)
        return fuse(module, F, P_h, P_v, compression)

    check(module, height, width, equations)


@given(sides, sides, st.integers(1, 4))
def test_s_nrcm_follows_its_equations(height, width, r):
    module = randomised(SpatialNrcm(C, (height, width), r))

    def equations(x):
        kernels = module.kernels.view(C, r, 1, height, width).unbind(1)
        A = torch.stack([conv2d(x, kernel, groups=C).view(C) for kernel in kernels], dim=1)  # C x r
        B = conv2d(x, module.embed.weight[:, :, None, None], bias=torch.randn(C).double()).view(C, -1)  # C x HW
        mask = torch.softmax(B.T @ A, dim=0).sum(1).view(height, width)
        return x * mask + x

    check(module, height, width, equations)


@given(sides, sides, st.sampled_from([1, 2, 4]))
def test_c_nrcm_follows_its_equations(height, width, g):
    module = randomised(ChannelNrcm(C, g))

    def equations(x):
        Q, K = module.query(x).view(C // g, -1).T, module.key(x).view(C, -1).T  # HW x C/g, HW x C
        mask = torch.softmax(K.T @ Q, dim=0).sum(1)
        return x * mask[:, None, None] + x

    check(module, height, width, equations)


@pytest.mark.parametrize("half", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("module", [SpatialNrcm(C, (4, 4), 2), ChannelNrcm(C, 4)], ids=["spatial", "channel"])
def test_nrcm_keeps_full_precision_under_autocast(module, half):
    module = randomised(module).float()
    x = (5 * torch.randn(2, C, 4, 4)).to(half)
    with torch.autocast("cpu", half):
        result = module(x)
    assert torch.equal(result, module(x.float()))
