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
  sandbox:
    description: >-
      Whether to prepare an Ubuntu runner for skills that use a shell. It installs bubblewrap and
      socat, and lifts AppArmor's ban on unprivileged user namespaces, with sudo.
    default: "false"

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
        INPUT_SANDBOX: ${{ inputs.sandbox }}
      run: |
        if [ "$INPUT_SANDBOX" = true ] && [ "$RUNNER_OS" = Linux ]; then
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap socat
          sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
        fi
        # On Windows, python3 may be a stub that only offers the Store.
        for python in python3 python "py -3"; do
          if $python -S -c 'import sys; sys.exit(sys.hexversion < 0x3090000)' 2>/dev/null; then
            exec $python -B "$GITHUB_ACTION_PATH/scripts/github_action.py"
          fi
        done
        echo "::error::aissert needs Python 3.9 or later. Add actions/setup-python before this step."
        exit 2
    - if: always() && inputs.keep-reports == 'true' && steps.aissert.outputs.reports != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || steps.aissert.outputs.artifact-name }}
        path: ${{ steps.aissert.outputs.reports }}
        include-hidden-files: true
