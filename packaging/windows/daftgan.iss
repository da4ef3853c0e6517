; Inno Setup. build.py defines Version, Bundle, Output and Name.
[Setup]
AppId=daftgan-editor
AppName=DAFT-GAN Editor
AppVersion={#Version}
DefaultDirName={autopf}\DAFT-GAN Editor
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
DisableProgramGroupPage=yes
ChangesAssociations=yes
UninstallDisplayIcon={app}\daftgan-editor.exe
OutputDir={#Output}
OutputBaseFilename={#Name}
SolidCompression=yes

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Bundle}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\DAFT-GAN Editor"; Filename: "{app}\daftgan-editor.exe"
Name: "{autoprograms}\Install the DAFT-GAN plug-in for GIMP"; Filename: "{cmd}"; Parameters: "/c .\daftgan.exe plug-in gimp & pause"; WorkingDir: "{app}"
Name: "{autoprograms}\Install the DAFT-GAN plug-in for Krita"; Filename: "{cmd}"; Parameters: "/c .\daftgan.exe plug-in krita & pause"; WorkingDir: "{app}"

[Registry]
Root: HKA; Subkey: "Software\Classes\Applications\daftgan-editor.exe"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Applications\daftgan-editor.exe\shell\open\command"; ValueType: string; ValueData: """{app}\daftgan-editor.exe"" ""%1"""

[Run]
Filename: "{app}\daftgan-editor.exe"; Description: "Open DAFT-GAN Editor"; Flags: nowait postinstall skipifsilent
