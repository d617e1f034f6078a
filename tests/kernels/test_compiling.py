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
