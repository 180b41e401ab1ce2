from anticipation_ros.core import topics
from anticipation_ros.io.definitions import message_definitions, share_path


def test_the_packages_files_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Timeline[] timelines" in message_definitions()[topics.FUTURE_ACTIVITIES.type]
    assert share_path("config", "kitchen.yaml").is_file()
