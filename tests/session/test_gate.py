import threading

from fmdesk.session.jobs import Gate


def test_a_worker_waits_until_the_window_lets_go():
    way = Gate(600)
    way.take()
    worker = threading.Thread(target=way.give_way)
    worker.start()
    worker.join(0.05)
    assert worker.is_alive()
    way.release()
    worker.join()


def test_a_window_that_never_lets_go_does_not_stop_the_work():
    way = Gate(0.06)
    way.take()
    worker = threading.Thread(target=way.give_way, daemon=True)
    worker.start()
    worker.join(30)
    assert not worker.is_alive()


def test_the_thread_that_holds_it_does_not_wait_for_itself():
    way, passed = Gate(600), threading.Event()
    threading.Thread(target=lambda: (way.take(), way.give_way(), passed.set()), daemon=True).start()
    assert passed.wait(30)
