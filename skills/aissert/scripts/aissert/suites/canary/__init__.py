"""The canary: texts whose right answers are known, to check the judges on."""
