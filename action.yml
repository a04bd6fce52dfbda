name: crdpatch
description: Build, check, verify or diff Kubernetes CRDs, with findings as annotations.
branding: {icon: layers, color: blue}

inputs:
  args:
    description: >-
      The command line after `crdpatch`, such as `build --check`. Quotes group words, and nothing
      is expanded. When empty, crdpatch is only put on the PATH.
    default: ""
  version:
    description: >-
      The release to install, such as v1.2.3, or v1 for the newest of those. By default, the action's
      own tag. At a branch or a commit, crdpatch is compiled from the action's source, which needs Go.
    default: ""
  working-directory:
    description: Where to run.
    default: .

runs:
  using: composite
  steps:
    # Inputs reach the scripts as variables, so a shell never reads them as code.
    - name: Install crdpatch
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
    - name: Run crdpatch
      if: inputs.args != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/run.sh"
