import os
import subprocess
import sys

CALLEE = "from zxell_assets.kernels.columns import kernel\n@kernel\ndef answer():\n    return {}\n"
CALLER = "from callee import answer, kernel\n@kernel\ndef relayed():\n    return answer()\n"


def test_stored_machine_code_is_reused_until_a_kernel_in_another_file_changes(tmp_path):
    def answer_and_reuse(value):
        (tmp_path / "callee.py").write_text(CALLEE.format(value))
        script = "from caller import relayed; print(relayed(), sum(relayed.stats.cache_hits.values()))"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert [answer_and_reuse(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_where_no_folder_can_keep_machine_code_it_is_compiled_all_the_same(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(7))
    (tmp_path / "__pycache__").touch()  # A file in a folder's place stops root too.
    nowhere = str(tmp_path / "__pycache__" / "home")
    environment = {**os.environ, "HOME": nowhere, "XDG_CACHE_HOME": nowhere, "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-c", "from callee import answer; print(answer())"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr.count("NUMBA_CACHE_DIR")) == ("7\n", 1)
