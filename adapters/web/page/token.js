// The token is never written to the disk. A tab keeps it while it is open, and hands it to the page's other tabs.

const tabs = new BroadcastChannel("token");

export const token = () => sessionStorage.getItem("token") ?? "";

/** @param {string} given A token, or an address that ends in one. */
export function keepToken(given) {
  const inAddress = new URLSearchParams(given.split("#")[1]).get("token");
  sessionStorage.setItem("token", inAddress ?? given.trim());
}

/** Takes the token out of the address bar. False if there is none. */
export function adoptToken() {
  if (!location.hash.startsWith("#token=")) return false;
  keepToken(location.hash);
  history.replaceState(null, "", location.pathname);
  return true;
}

export const askOtherTabs = () => tabs.postMessage("");
export const tellOtherTabs = () => tabs.postMessage(token());

/**
 * @param {() => boolean} isSignedIn
 * @param {() => void} onToken
 */
export function shareToken(isSignedIn, onToken) {
  tabs.onmessage = ({ data }) => {
    if (isSignedIn() && !data) tellOtherTabs();
    if (isSignedIn() || !data || data === token()) return;
    sessionStorage.setItem("token", data);
    onToken();
  };
}
