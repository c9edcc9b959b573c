"""Threads change no digit, and leave the caller's settings alone."""

import json
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import write
from tables_to_learn import config, linear_table
from threadpoolctl import threadpool_info, threadpool_limits

import nnctl as library
from nnctl.cores import usable_cores
from nnctl.engine.step import Learner, Stack
from nnctl.thread_pool import ThreadPool

HIDDEN = {"units": 128, "activation": "relu", "dropout": 0.1, "repeat": 2}


def ensemble():
    return config(linear_table(), [HIDDEN, {}], 5, {"batch_size": 64, "epochs": 2})


def wide_network(**training):
    random = np.random.default_rng(0)
    np.save("x.npy", random.normal(size=(300, 700)))
    np.save("y.npy", random.integers(0, 3, 300))
    layers = [{"units": 512, "activation": "relu"}, {"activation": "softmax"}]
    data = {"path": "x.npy", "labels": "y.npy", "scale": "none"}
    training = {"batch_size": 128, "epochs": 1, "optimizer": "adamw"} | training
    return write("c.yaml", {"data": data, "model": {"layers": layers}, "training": training})


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]}


@pytest.mark.parametrize("work", [ensemble, wide_network])
def test_the_model_does_not_depend_on_the_jobs(nnctl, monkeypatch, work):
    path = work()
    learn = Learner.learn
    seen = set()

    def watched(*arguments):
        seen.add((threading.get_ident(), *blas_threads()))
        learn(*arguments)

    monkeypatch.setattr(Learner, "learn", watched)
    for jobs in (1, 2, 3):
        seen.clear()
        with threadpool_limits(2):
            nnctl.ok("train", path, "--jobs", jobs, "--out", f"m{jobs}")
            assert blas_threads() == {2}
        assert (len(seen) > 1) == (jobs > 1)
        assert {threads for _, threads in seen} == {1}
    one, *others = (library.load(f"m{jobs}").trained for jobs in (1, 2, 3))
    for other in others:
        assert other.metrics == one.metrics
        for member, same in zip(one.members, other.members, strict=True):
            assert np.array_equal(member.parameters, same.parameters)


@pytest.mark.parametrize("optimizer", ["sgd", "adamw", "rmsprop"])
def test_a_network_in_pieces_learns_what_a_whole_one_does(monkeypatch, optimizer):
    path = wide_network(optimizer=optimizer, weight_decay=0.1, learning_rate=1e-3)
    tree = json.loads(Path(path).read_text())
    tree["training"]["l2"] = 0.01
    tree["model"]["layers"][0] |= {"l1": 0.01, "shared_bias": True}
    tree["model"]["layers"][1] |= {"freeze": "weights"}
    write(path, tree)
    in_pieces = library.train(path, jobs=2).trained.parameters
    monkeypatch.setattr("nnctl.thread_pool._LEAST_PIECE", 10**12)
    np.testing.assert_allclose(in_pieces, library.train(path).trained.parameters, atol=1e-9)


def test_cores_follow_the_user_s_variables_and_affinity(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5}, raising=False)
    assert usable_cores() <= 2
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (usable_cores(), usable_cores(6)) == (1, 6)


def in_a_thread(function, argument, name=None):
    thread = threading.Thread(target=function, args=[argument], name=name)
    thread.start()
    return thread


def test_calls_that_overlap_leave_blas_as_it_was(monkeypatch):
    model = library.train(wide_network())
    rows = np.zeros((2, 700))
    gates = {name: (threading.Event(), threading.Event()) for name in ("first", "second")}
    forward = Stack.forward

    def held(*arguments):
        has_entered, may_leave = gates[threading.current_thread().name]
        has_entered.set()
        may_leave.wait(60)
        forward(*arguments)

    monkeypatch.setattr(Stack, "forward", held)
    after_each = []
    # In a thread that then ends, since threadpoolctl heeds no other while that one lives.
    before = blas_threads().pop()
    in_a_thread(threadpool_limits, 2).join()
    calls = []
    for name, (has_entered, _) in gates.items():
        calls.append(in_a_thread(model.predict, rows, name))
        has_entered.wait(60)
    for call in calls:
        gates[call.name][1].set()
        call.join()
        after_each.append(blas_threads())
    in_a_thread(threadpool_limits, before).join()
    assert after_each == [{1}, {2}]


@pytest.mark.parametrize("shape", [(40, 3, 5), (3, 5, 40), (3, 90, 5)], ids=str)
def test_a_product_is_the_same_along_whichever_side_it_is_cut(shape, monkeypatch):
    monkeypatch.setattr("nnctl.thread_pool._LEAST_PIECE", 100)
    rows, terms, columns = shape
    random = np.random.default_rng(0)
    left, right = random.normal(size=(2, rows, terms)), random.normal(size=(2, terms, columns))
    out = np.empty((2, rows, columns))
    pool = ThreadPool()
    with pool.on_threads(3):
        pool.matmul(left, right, out)
    np.testing.assert_allclose(out, np.einsum("rij,rjk->rik", left, right), atol=1e-12)
