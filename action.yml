name: aissert
description: Test an agent skill with aissert, write the job summary and keep the reports.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: The words after `aissert`, such as `check runs/main`. No shell reads them.
    default: ""
  pack:
    description: In place of `command`, the folder of a pack to check.
    default: ""
  predictions:
    description: The pack's recorded predictions.
    default: ""
  report:
    description: Where the pack's Markdown report goes; aissert-report.md unless given.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  keep-reports:
    description: Whether to upload the reports and the recording as an artifact.
    default: "true"
  artifact-name:
    description: The artifact's name. Unless given, one that no other step or job has.
    default: ""

outputs:
  verdict:
    description: pass, fail, error or waiting.
    value: ${{ steps.aissert.outputs.verdict }}
  exit-code:
    description: 0 if the gates passed, 1 if one failed, 2 on bad input or a fault.
    value: ${{ steps.aissert.outputs.exit-code }}
  reports:
    description: A folder with the command's output and a copy of the reports that it wrote.
    value: ${{ steps.aissert.outputs.reports }}

runs:
  using: composite
  steps:
    - id: aissert
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PACK: ${{ inputs.pack }}
        INPUT_PREDICTIONS: ${{ inputs.predictions }}
        INPUT_REPORT: ${{ inputs.report }}
      run: |
        python=$(command -v python3 || echo python)
        exec "$python" -B "$GITHUB_ACTION_PATH/scripts/github_action.py"
    - if: always() && inputs.keep-reports == 'true' && steps.aissert.outputs.reports != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || steps.aissert.outputs.artifact-name }}
        path: ${{ steps.aissert.outputs.reports }}
        include-hidden-files: true
