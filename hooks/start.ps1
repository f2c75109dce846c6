# Starts relay.py, for aissert's own events only, with the first Python that works. Otherwise it is
# silent: the hook fires in every conversation, and the skills can relay without it.
#
# Claude Code runs a hook in sh or, on Windows without Git Bash, in PowerShell, and a plugin can give
# only one command for both. So both read this file. The next two lines do nothing in either, but
# open a comment that hides the sh half from PowerShell.
echo --% >/dev/null; : ' | Out-Null
<#'
given=$(PATH=$PATH:/usr/bin:/bin cat)  # Git Bash may start with Windows' PATH alone
case $given in *'"aissert:'*) ;; *) exit 0 ;; esac
# On Windows, python3 may be a stub that only offers the Store.
for python in python3 python py; do
    if "$python" -S -c 'import sys; sys.exit(sys.hexversion < 0x3090000)' >/dev/null 2>&1; then
        printf %s "$given" | "$python" -S "$CLAUDE_PLUGIN_ROOT/hooks/relay.py"
        exit
    fi
done
exit 0
#>
$OutputEncoding = [Text.UTF8Encoding]::new($false)
$given = [IO.StreamReader]::new([Console]::OpenStandardInput(), $OutputEncoding).ReadToEnd()
if (-not $given.Contains('"aissert:')) { exit 0 }
foreach ($python in 'python3', 'python', 'py') {
    try { & $python -S -c 'import sys; sys.exit(sys.hexversion < 0x3090000)' *> $null } catch { continue }
    if ($LASTEXITCODE -eq 0) {
        $given | & $python -S "$PSScriptRoot/relay.py"
        exit $LASTEXITCODE
    }
}
exit 0
