import threading

from fmdesk.session import right_of_way


def test_a_worker_waits_until_the_window_lets_go(monkeypatch):
    monkeypatch.setattr(right_of_way, "_LONGEST_SECONDS", 600)
    way = right_of_way.RightOfWay()
    way.take()
    worker = threading.Thread(target=way.give_way)
    worker.start()
    worker.join(0.05)
    assert worker.is_alive()
    way.release()
    worker.join()


def test_a_window_that_never_lets_go_does_not_stop_the_work():
    way = right_of_way.RightOfWay()
    way.take()
    worker = threading.Thread(target=way.give_way, daemon=True)
    worker.start()
    worker.join(30)
    assert not worker.is_alive()
