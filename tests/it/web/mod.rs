//! The web page, the HTML report and the workflow commands.
