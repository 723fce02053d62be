; Installs for the current user, or for everyone with /ALLUSERS. docs/installing.md lists the switches and statuses.
SetCompressor /SOLID lzma
!include shared.nsh
!include Win\COM.nsh
!include Win\Propkey.nsh
!ifdef SIGN
  !uninstfinalize '"${SIGN}" "%1"' = 0
!endif

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Driftline"
!define FILE_TYPE "Driftline.Analysis"
!define UNINSTALLER "Uninstall Driftline.exe"
!define SHORTCUT "$SMPROGRAMS\Driftline.lnk"
!define READ_AND_WRITE 2
!define FAILED 2
!define NOT_ALLOWED 5
!define IN_USE 32

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\${LAUNCHER}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes Driftline. Your analyses, data and exports stay where they are."
!include MUI2.nsh
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
BrandingText "Driftline ${VERSION}"
AllowSkipFiles off

!macro Stop status message
  MessageBox MB_ICONSTOP "${message}" /SD IDOK
  SetErrorLevel ${status}
  Quit
!macroend

!macro ForAllUsers
  UserInfo::GetAccountType
  Pop $0
  ${If} $0 != "Admin"
    !insertmacro Stop ${NOT_ALLOWED} "Only an administrator can change Driftline for all users. Choose Run as administrator."
  ${EndIf}
  SetShellVarContext all
!macroend

; Windows refuses to open a library for writing while a program is using it.
!macro StopIfRunning folder
  ${If} ${FileExists} "${folder}\${RUNTIME}\python3.dll"
    FindFirst $1 $2 "${folder}\${RUNTIME}\python3*.dll"
    ${DoWhile} $2 != ""
      ClearErrors
      FileOpen $3 "${folder}\${RUNTIME}\$2" a
      ${If} ${Errors}
        !insertmacro Stop ${IN_USE} "Driftline is open, or its folder cannot be changed. Close it, then try again."
      ${EndIf}
      FileClose $3
      FindNext $1 $2
    ${Loop}
    FindClose $1
  ${EndIf}
!macroend

; An earlier release's own uninstaller knows its files. With _?= it runs in place, so it can be waited for.
!macro RemoveEarlier folder
  ${If} ${FileExists} "${folder}\${UNINSTALLER}"
    !insertmacro StopIfRunning "${folder}"
    ExecWait '"${folder}\${UNINSTALLER}" /S _?=${folder}' $0
    ${If} $0 != 0
      !insertmacro Stop ${FAILED} "The earlier Driftline in ${folder} could not be removed."
    ${EndIf}
    Delete "${folder}\${UNINSTALLER}"
    RMDir "${folder}"
  ${EndIf}
!macroend

; The window has the same ID, so that it shares one taskbar button with a pinned shortcut.
Function IdentifyShortcut
  !insertmacro ComHlpr_CreateInProcInstance ${CLSID_ShellLink} ${IID_IPersistFile} r0 ""
  ${IfThen} $0 P= 0 ${|} Return ${|}
  ${IPersistFile::Load} $0 '("${SHORTCUT}",${READ_AND_WRITE}).r4'
  ${IUnknown::QueryInterface} $0 '("${IID_IPropertyStore}",.r1)'
  ${If} $1 P<> 0
  ${AndIf} $4 = 0
    System::Call '*(&w128 "${APPLICATION_ID}")p.r4'
    System::Call '*${SYSSTRUCT_PROPERTYKEY}(${PKEY_AppUserModel_ID})p.r2'
    System::Call '*${SYSSTRUCT_PROPVARIANT}(${VT_LPWSTR},,&i8 $4)p.r3'
    ${IPropertyStore::SetValue} $1 '($2,$3)'
    ${IPropertyStore::Commit} $1 ""
    ${IUnknown::Release} $1 ""
    ${IPersistFile::Save} $0 '("${SHORTCUT}",1)'
  ${EndIf}
  ${IUnknown::Release} $0 ""
FunctionEnd

Var Earlier

Function .onInit
  StrCpy $4 "$LOCALAPPDATA\Programs\Driftline"
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 "/ALLUSERS" $1
  ${IfNot} ${Errors}
    !insertmacro ForAllUsers
    StrCpy $4 "$PROGRAMFILES64\Driftline"
  ${EndIf}
  ReadRegStr $Earlier SHCTX "${ENTRY}" InstallLocation
  ${If} $INSTDIR == "" ; No /D= was given.
    StrCpy $INSTDIR $4
    ${IfThen} $Earlier != "" ${|} StrCpy $INSTDIR $Earlier ${|}
  ${EndIf}
FunctionEnd

Section
  ; Nothing is removed until the new folder is known to take files.
  CreateDirectory $INSTDIR
  ClearErrors
  GetTempFileName $0 $INSTDIR
  ${If} ${Errors}
    !insertmacro Stop ${NOT_ALLOWED} "$INSTDIR cannot be written to. Choose another folder."
  ${EndIf}
  Delete $0
  !insertmacro StopIfRunning $INSTDIR
  ${If} $Earlier != ""
    !insertmacro RemoveEarlier $Earlier
  ${EndIf}
  !insertmacro RemoveEarlier $INSTDIR

  SetOutPath $INSTDIR
  WriteUninstaller "$INSTDIR\${UNINSTALLER}"
  File /r "${PROGRAM}/*"
  CreateShortcut /NoWorkingDir "${SHORTCUT}" "$INSTDIR\${LAUNCHER}"
  Call IdentifyShortcut

  WriteRegStr SHCTX "Software\Classes\.driftline" "" "${FILE_TYPE}"
  WriteRegStr SHCTX "Software\Classes\${FILE_TYPE}" "" "Driftline analysis"
  WriteRegStr SHCTX "Software\Classes\${FILE_TYPE}\DefaultIcon" "" "$INSTDIR\${LAUNCHER},0"
  WriteRegStr SHCTX "Software\Classes\${FILE_TYPE}\shell\open\command" "" '"$INSTDIR\${LAUNCHER}" "%1"'
  ${RefreshShellIcons}

  WriteRegStr SHCTX "${ENTRY}" DisplayName "Driftline"
  WriteRegStr SHCTX "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr SHCTX "${ENTRY}" DisplayIcon "$INSTDIR\${LAUNCHER},0"
  WriteRegStr SHCTX "${ENTRY}" InstallLocation $INSTDIR
  WriteRegStr SHCTX "${ENTRY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
  WriteRegStr SHCTX "${ENTRY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
  WriteRegDWORD SHCTX "${ENTRY}" NoModify 1
  WriteRegDWORD SHCTX "${ENTRY}" NoRepair 1
  SectionGetSize 0 $0
  WriteRegDWORD SHCTX "${ENTRY}" EstimatedSize $0
SectionEnd

Function un.onInit
  ReadRegStr $0 HKLM "${ENTRY}" InstallLocation
  ${If} $0 == $INSTDIR
    !insertmacro ForAllUsers
  ${EndIf}
FunctionEnd

Section Uninstall
  !insertmacro StopIfRunning $INSTDIR
  !include "${REMOVALS}"
  Delete "$INSTDIR\${UNINSTALLER}"
  RMDir $INSTDIR

  ; A copy of the folder must not take the installed Driftline's entries with it.
  ReadRegStr $0 SHCTX "${ENTRY}" InstallLocation
  ${If} $0 == $INSTDIR
    Delete "${SHORTCUT}"
    ReadRegStr $0 SHCTX "Software\Classes\.driftline" ""
    ${IfThen} $0 == "${FILE_TYPE}" ${|} DeleteRegKey SHCTX "Software\Classes\.driftline" ${|}
    DeleteRegKey SHCTX "Software\Classes\${FILE_TYPE}"
    DeleteRegKey SHCTX "${ENTRY}"
    ${RefreshShellIcons}
  ${EndIf}
SectionEnd
