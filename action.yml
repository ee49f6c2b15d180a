name: schedplan
description: Installs a release of schedplan, verifies its checksum, and checks the repository's scheduled jobs.
branding:
  icon: clock
  color: blue

inputs:
  command:
    description: "`check`, `audit`, or `none` to only put schedplan on the PATH."
    default: check
  args:
    description: The command's arguments, one on each line. No shell reads them.
    default: ""
  working-directory:
    description: The folder to run it in.
    default: .
  version:
    description: The release to install, such as 1.2.3. The default is the version of this action.
    default: ""
  sha256:
    description: The archive's checksum, or one for each kind of runner. The default is the one in the release.
    default: ""
  releases:
    description: An https or file address that holds `vVERSION/ARCHIVE`. The default is this action's releases.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_RELEASES: ${{ inputs.releases }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_VERSION: ${{ inputs.version }}
      run: '"$GITHUB_ACTION_PATH/packaging/action"'
