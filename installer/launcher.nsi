; Opens the window with no console. It gives shortcuts, analysis files and the portable folder one program to start.
; It stays to see how Python ends, since a blocked library may leave Python no way to show a message of its own.
!include shared.nsh
SilentInstall silent
Caption "Driftline has stopped"

Section
  ${GetParameters} $0
  ClearErrors
  ExecWait '"$EXEDIR\${RUNTIME}\pythonw.exe" -I -X utf8 -m main $0' $1
  ${If} ${Errors}
    StrCpy $2 "pythonw.exe could not be run."
  ${ElseIf} $1 != 0
    IntFmt $2 "pythonw.exe ended with status 0x%X." $1
  ${Else}
    Return
  ${EndIf}

  ReadEnvStr $3 DRIFTLINE_HOME
  ${IfThen} $3 == "" ${|} StrCpy $3 "$LOCALAPPDATA\Driftline" ${|}
  CreateDirectory $3
  ${GetTime} "" "L" $R0 $R1 $R2 $R3 $R4 $R5 $R6
  FileOpen $4 "$3\errors.log" a
  FileSeek $4 0 END
  FileWrite $4 "$R2-$R1-$R0 $R4:$R5:$R6 Driftline ${VERSION}: $2$\r$\n$\r$\n"
  FileClose $4
  MessageBox MB_ICONSTOP "Driftline could not start, or stopped unexpectedly. Your files are safe.$\n$\n\
    If it came as a zip, extract all of it first. Otherwise, ask your IT staff to allow the programs and libraries in \
    $EXEDIR, or install it again.$\n$\nThe details are in $3\errors.log."
  SetErrorLevel 1
SectionEnd
