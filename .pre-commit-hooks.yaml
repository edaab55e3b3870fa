- id: thalovant-skillkit-check
  name: thalovant-skillkit check
  description: Check an OpenVoiceOS skill's packaging, code and locale files, offline.
  entry: thalovant-skillkit check --no-fleet
  language: python
  pass_filenames: false
  # Deleting a file can break a skill too, and pre-commit matches no deleted file.
  always_run: true
